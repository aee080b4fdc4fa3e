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

// These build input in the shape that Pulumi prints. e2e/audit audits the real engine's.

type fields = map[string]any

const (
	orchid = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"
	lily   = "https://9Z8Y7X.gr7.eu-west-1.eks.amazonaws.com"

	root      = "urn:pulumi:dev::app::pulumi:pulumi:Stack::app-dev"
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
func entry(server, ca string) fields {
	return fields{"server": server, "certificate-authority-data": base64.StdEncoding.EncodeToString([]byte(ca))}
}

func exec(version string, args ...string) fields {
	return fields{"exec": fields{"apiVersion": version, "command": "aws", "args": append([]string{"eks", "get-token", "--cluster-name", "orchid"}, args...)}}
}

func healthyUser() fields {
	return exec(authenticator.ExecV1Beta1, "--region", "eu-west-1", "--output", "json")
}

func tokenOfAge(age time.Duration) string {
	url := "https://sts.amazonaws.com/?X-Amz-Date=" + now.Add(-age).Format("20060102T150405Z")
	return bearer.Prefix + base64.RawURLEncoding.EncodeToString([]byte(url))
}

func config(cluster, user fields) fields {
	return fields{
		"apiVersion": "v1", "kind": "Config", "current-context": "main",
		"clusters": []fields{{"name": "main", "cluster": cluster}, {"name": "lily", "cluster": entry(lily, "lily")}},
		"contexts": []fields{{"name": "main", "context": fields{"cluster": "main", "user": "me"}}, {"name": "lily", "context": fields{"cluster": "lily", "user": "me"}}},
		"users":    []fields{{"name": "me", "user": user}},
	}
}

// using returns a provider's inputs: a kubeconfig for the cluster, and more names and values.
func using(cluster fields, more ...string) fields {
	inputs := fields{"kubeconfig": encode(config(cluster, healthyUser()))}
	for i := 0; i < len(more); i += 2 {
		inputs[more[i]] = more[i+1]
	}
	return inputs
}

func shownSecret(value any) fields {
	return fields{signatureKey: secretSignature, "plaintext": encode(value)}
}

func providerState(name, id string, inputs fields) fields {
	return fields{"urn": providers + name, "id": id, "custom": true, "inputs": inputs}
}

func workloadState(provider, id string) fields {
	return fields{"urn": web, "custom": true, "provider": fmt.Sprintf("%s%s::%s", providers, provider, id)}
}

func stepOf(op string, before, after fields, reasons ...string) fields {
	s := fields{"op": op, "urn": before["urn"], "oldState": before, "newState": after, "replaceReasons": reasons}
	if after != nil {
		s["urn"] = after["urn"]
	}
	return s
}

// replacing is the steps that replace a provider, and its workload with it.
func replacing(before, after fields) []fields {
	return []fields{
		stepOf("replace", providerState("k8s", "1", before), providerState("k8s", "", after), "kubeconfig"),
		stepOf("replace", workloadState("k8s", "1"), workloadState("k8s", unknownValue), "provider"),
	}
}

// previewOf is a preview with --show-sames, and a summary that agrees with its steps.
func previewOf(steps ...fields) fields {
	counts := map[string]int{"same": 1}
	for _, s := range steps {
		counts[s["op"].(string)]++
	}
	return fields{"steps": append([]fields{{"op": "same", "urn": root}}, steps...), "changeSummary": counts}
}

func run(t *testing.T, input any, allow ...string) Report {
	t.Helper()
	return runWith(t, Policy{}, input, allow...)
}

func runWith(t *testing.T, policy Policy, input any, allow ...string) Report {
	t.Helper()
	for _, text := range allow {
		approval, err := ParseApproval(text)
		require.NoError(t, err)
		policy.Approvals = append(policy.Approvals, approval)
	}
	report, err := Run(strings.NewReader(encode(input)), policy, now)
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
