// Package audit_test checks what `eksauth audit` says of real previews against what the update then does to a real
// API server.
package audit_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

var (
	aws          *rig.AWS
	orchid, lily *rig.Cluster
	// gateway leads to orchid, at another address and with a CA of its own.
	gateway struct{ endpoint, ca string }
	role    string
	// chart is the folder of a Helm chart that makes the object in its values, if there is one. An object with no name
	// gets the release's.
	chart string
)

// namespaces exist in both clusters.
var namespaces = []string{"blue", "green"}

func TestMain(m *testing.M) {
	var scope rig.Scope
	aws = rig.StartAWS(&scope)
	role = aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	orchid, lily = rig.StartCluster(&scope, aws, "orchid"), rig.StartCluster(&scope, aws, "lily")
	startGateway(&scope)

	world := rig.NewWorld(&scope, aws, "eksauth", "kubectl")
	definition, _ := json.Marshal(definitionOf(sharedGroup, nil)) // It holds only text.
	for _, cluster := range []*rig.Cluster{orchid, lily} {
		cluster.StartControllers(&scope)
		world.Run("eksauth", "update-kubeconfig", "--name", cluster.Name, "--region", "eu-west-1")
		world.Run("kubectl", "create", "--validate=false", "--filename", world.WriteFile("crd.json", string(definition)))
		for _, namespace := range namespaces {
			world.Run("kubectl", "create", "namespace", namespace)
		}
	}
	chart = filepath.Dir(world.WriteFile("chart/Chart.yaml", "{apiVersion: v2, name: settings, version: 1.0.0}\n"))
	world.WriteFile("chart/templates/object.yaml", `{{ with .Values.object }}
{{ $_ := set .metadata "name" (.metadata.name | default $.Release.Name) }}
{{ toJson . }}
{{ end }}
`)
	code := m.Run()
	scope.Close()
	os.Exit(code)
}

func startGateway(scope *rig.Scope) {
	authority := rig.NewAuthority(scope)
	certificate, key := authority.Issue(scope)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	if err != nil {
		scope.Fatalf("the gateway's certificate: %v", err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(orchid.CA.PEM))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "https", Host: strings.TrimPrefix(orchid.Endpoint, "https://")})
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	proxy.ErrorLog = log.New(io.Discard, "", 0) // Each watch ends by being cut off.
	server := httptest.NewUnstartedServer(proxy)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	scope.Cleanup(server.Close)
	gateway.endpoint, gateway.ca = server.URL, authority.Base64()
}

// previewFlags are those of the preview that the docs give.
var previewFlags = strings.Fields(audit.PreviewCommand)[2:]

type audited struct {
	audit.Report
	exitCode int
}

func runAudit(t *testing.T, world *rig.World, input string, flags ...string) audited {
	t.Helper()
	command := world.Command("eksauth", append([]string{"audit", "--json"}, flags...)...)
	command.Stdin = strings.NewReader(input)
	output := rig.Capture(t, command)
	result := audited{exitCode: output.ExitCode}
	require.NoError(t, json.Unmarshal([]byte(output.Stdout), &result.Report), "%s", output)
	return result
}

// ids returns the ID of each finding.
func (a audited) ids() (ids []string) {
	for _, f := range a.Findings {
		ids = append(ids, f.ID)
	}
	return ids
}

// digest is the JSON of a preview.
type digest struct {
	Config        json.RawMessage   `json:"config,omitempty"`
	Steps         []json.RawMessage `json:"steps"`
	Diagnostics   []json.RawMessage `json:"diagnostics,omitempty"`
	ChangeSummary map[string]int    `json:"changeSummary"`
}

// cut returns a preview as it would be with only the steps and diagnostics that keep accepts. A diagnostic has no
// operation, and keep gets its message after its URN.
func cut(t *testing.T, preview string, keep func(op, urn string) bool) string {
	t.Helper()
	var whole digest
	require.NoError(t, json.Unmarshal([]byte(preview), &whole))
	part := digest{Config: whole.Config, ChangeSummary: map[string]int{}}
	for _, raw := range append(whole.Steps, whole.Diagnostics...) {
		var item struct{ Op, URN, Message string }
		require.NoError(t, json.Unmarshal(raw, &item))
		switch {
		case !keep(item.Op, item.URN+item.Message):
		case item.Op == "":
			part.Diagnostics = append(part.Diagnostics, raw)
		default:
			part.Steps = append(part.Steps, raw)
			part.ChangeSummary[item.Op]++
		}
	}
	text, err := json.Marshal(part)
	require.NoError(t, err)
	return string(text)
}

// withoutExtraSteps returns a preview as Pulumi prints it without --show-sames and --show-replacement-steps.
func withoutExtraSteps(t *testing.T, preview string) string {
	t.Helper()
	var whole digest
	require.NoError(t, json.Unmarshal([]byte(preview), &whole))
	var part digest
	require.NoError(t, json.Unmarshal([]byte(cut(t, preview, func(op, urn string) bool {
		return op != "same" && op != "create-replacement" && op != "delete-replaced" || strings.Contains(urn, "::pulumi:pulumi:Stack::")
	})), &part))
	part.ChangeSummary = whole.ChangeSummary
	text, err := json.Marshal(part)
	require.NoError(t, err)
	return string(text)
}
