package audit

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

// These build input in the shape that Pulumi prints. e2e/stack audits the real engine's.

type object = map[string]any

const (
	orchid = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"
	lily   = "https://9Z8Y7X.gr7.eu-west-1.eks.amazonaws.com"

	providers = "urn:pulumi:dev::app::pulumi:providers:kubernetes::"
	web       = "urn:pulumi:dev::app::my:index:Site$kubernetes:apps/v1:Deployment::web::blue"
)

var now = time.Date(2031, 1, 1, 12, 0, 0, 0, time.UTC)

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// entry is a cluster entry. Its CA is any text, or none.
func entry(server, ca string) object {
	return object{"server": server, "certificate-authority-data": base64.StdEncoding.EncodeToString([]byte(ca))}
}

func exec(version string, args ...string) object {
	return object{"exec": object{"apiVersion": version, "command": "aws", "args": append([]string{"eks", "get-token", "--cluster-name", "orchid"}, args...)}}
}

func healthyUser() object {
	return exec(authenticator.ExecV1Beta1, "--region", "eu-west-1", "--output", "json")
}

func tokenOfAge(age time.Duration) string {
	url := "https://sts.amazonaws.com/?X-Amz-Date=" + now.Add(-age).Format("20060102T150405Z")
	return bearer.Prefix + base64.RawURLEncoding.EncodeToString([]byte(url))
}

func config(cluster, user object) object {
	return object{
		"apiVersion": "v1", "kind": "Config", "current-context": "main",
		"clusters": []object{{"name": "main", "cluster": cluster}, {"name": "lily", "cluster": entry(lily, "lily")}},
		"contexts": []object{{"name": "main", "context": object{"cluster": "main", "user": "me"}}, {"name": "lily", "context": object{"cluster": "lily", "user": "me"}}},
		"users":    []object{{"name": "me", "user": user}},
	}
}

// using returns a provider's inputs: a kubeconfig for the cluster, and more names and values.
func using(cluster object, more ...string) object {
	inputs := object{"kubeconfig": encode(config(cluster, healthyUser()))}
	for i := 0; i < len(more); i += 2 {
		inputs[more[i]] = more[i+1]
	}
	return inputs
}

func shownSecret(value any) object {
	return object{signatureKey: secretSignature, "plaintext": encode(value)}
}

func providerState(name, id string, inputs object) object {
	return object{"urn": providers + name, "id": id, "custom": true, "inputs": inputs}
}

func workloadState(provider, id string) object {
	return object{"urn": web, "custom": true, "provider": fmt.Sprintf("%s%s::%s", providers, provider, id)}
}

func stepOf(op string, before, after object, reasons ...string) object {
	return object{"op": op, "urn": before["urn"], "oldState": before, "newState": after, "replaceReasons": reasons}
}

// replacing is the steps that replace a provider, and its workload with it.
func replacing(before, after object) []object {
	return []object{
		stepOf("replace", providerState("k8s", "1", before), providerState("k8s", "", after), "kubeconfig"),
		stepOf("replace", workloadState("k8s", "1"), workloadState("k8s", unknownValue), "provider"),
	}
}

func run(t *testing.T, input any) Report {
	t.Helper()
	report, err := Run(strings.NewReader(encode(input)), now)
	require.NoError(t, err)
	return report
}

// summary is each finding's status and ID.
func summary(report Report) string {
	var lines []string
	for _, f := range report.Findings {
		lines = append(lines, string(f.Status)+" "+f.ID)
	}
	return strings.Join(lines, ", ")
}

func text(t *testing.T, report Report) string {
	var out strings.Builder
	require.NoError(t, report.WriteText(&out))
	return out.String()
}
