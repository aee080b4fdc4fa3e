package audit

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
)

func exportOf(resources ...fields) fields {
	return fields{"version": 3, "deployment": fields{"manifest": fields{}, "resources": resources}}
}

func TestWhatEndangersAProvider(t *testing.T) {
	const ours = "eksauth:0a1b2c.gr7.eu-west-1.eks.amazonaws.com"
	cluster, dead := entry(orchid, "orchid"), tokenOfAge(time.Hour)
	as := func(user fields) string { return encode(config(cluster, user)) }
	healthy := as(healthyUser())
	tunnel := func(serverName string) string {
		return encode(config(fields{"server": "https://localhost:8443", "tls-server-name": serverName}, healthyUser()))
	}
	for name, c := range map[string]struct {
		kubeconfig, identifier any
		want                   string
	}{
		"nothing":                       {healthy, ours, ""},
		"the endpoint as identifier":    {healthy, orchid, ""},
		"a tunnel":                      {tunnel("0A1B2C.gr7.eu-west-1.eks.amazonaws.com"), ours, ""},
		"a tunnel with another name":    {tunnel("kubernetes.default"), ours, ""},
		"secrets that are shown":        {shownSecret(healthy), shownSecret(ours), ""},
		"a namespace in the context":    {strings.Replace(healthy, `"cluster":"main"`, `"cluster":"main","namespace":"hunter22"`, 1), ours, "warn context-namespace"},
		"no identifier":                 {healthy, nil, "warn no-identifier"},
		"a name as identifier":          {healthy, "hunter22", "warn other-identifier"},
		"another cluster's identifier":  {healthy, "eksauth:9z8y7x.gr7.eu-west-1.eks.amazonaws.com", "warn other-identifier"},
		"no region":                     {as(exec(authenticator.ExecV1Beta1, "--output", "json")), ours, "warn repair"},
		"a token that still works":      {as(fields{"token": tokenOfAge(time.Minute)}), ours, "warn repair"},
		"a dead token":                  {as(fields{"token": dead}), ours, "fail cannot-work, warn repair"},
		"a dead token, inside a secret": {config(cluster, fields{"token": shownSecret(dead), "exec": healthyUser()["exec"]}), ours, "fail cannot-work, warn repair"},
		"a retired exec version":        {as(exec(authenticator.ExecV1Alpha1, "--region", "eu-west-1", "--output", "json")), ours, "fail cannot-work, warn repair"},
		"an unknown interactiveMode":    {strings.Replace(healthy, `"command"`, `"interactiveMode": "Sometimes", "command"`, 1), ours, "fail cannot-work, warn repair"},
		"encoded twice":                 {encode(healthy), ours, "fail cannot-work"},
		"not YAML":                      {"users: [\ntoken: hunter22", ours, "fail cannot-work"},
		"a secret that is hidden":       {fields{signatureKey: secretSignature, "ciphertext": "hunter22"}, ours, "warn not-read"},
		"a file":                        {`C:\Users\me\.kube\config`, ours, "note not-read"},
	} {
		t.Run(name, func(t *testing.T) {
			provider := providerState("k8s", "1", fields{"kubeconfig": c.kubeconfig, "clusterIdentifier": c.identifier})
			provider["protect"] = true
			report := run(t, exportOf(provider, workloadState("k8s", "1")))
			assert.Equal(t, c.want, summary(report))
			assert.Equal(t, []Provider{{providers + "k8s", 1, c.identifier != nil}}, report.Providers)
			for _, secret := range []string{"hunter22", dead} {
				assert.NotContains(t, text(t, report)+encode(report), secret)
			}
		})
	}
}

func TestAnExportSaysWhetherEachProviderHasAnIdentifier(t *testing.T) {
	const kubeconfig = stackPrefix + kubeconfigType + "::prod"
	bare := with(providerState("k8s", "1", using(entry(orchid, "orchid"))), "protect", true, "propertyDependencies", fields{"kubeconfig": []string{kubeconfig}})
	wired := with(bare, "inputs", using(entry(orchid, "orchid"), "clusterIdentifier", orchid))
	for name, c := range map[string]struct {
		inputs, provider fields
		want, says       string
	}{
		"it has":                {fields{"clusterIdentifierInUse": true}, wired, "", "0 workloads, has a clusterIdentifier"},
		"it has not":            {fields{"clusterIdentifierInUse": false}, bare, "warn no-identifier", "0 workloads, has no clusterIdentifier"},
		"but is said to":        {fields{"clusterIdentifierInUse": true}, bare, "fail no-identifier", "although its Kubeconfig has clusterIdentifierInUse"},
		"the same, for the CA":  {fields{"followCaRotation": shownSecret(true)}, bare, "fail no-identifier", ""},
		"of another Kubeconfig": {fields{"clusterIdentifierInUse": true}, with(bare, "propertyDependencies", nil), "warn no-identifier", ""},
		"inside pulumi-eks":     {nil, with(bare, "urn", stackPrefix+"eks:index:Cluster$"+providerType+"::k8s"), "warn no-identifier", "examples/repair-transform-ts"},
		"it is elsewhere":       {nil, nil, "", "Other stacks may use this stack's kubeconfig, and were not examined"},
		"deleteUnreachable":     {nil, with(wired, "inputs", with(wired["inputs"].(fields), "deleteUnreachable", "true")), "warn delete-unreachable", ""},
	} {
		report := run(t, exportOf(fields{"urn": kubeconfig, "inputs": c.inputs}, c.provider))
		assert.Equal(t, c.want, summary(report), name)
		assert.Contains(t, text(t, report), c.says, name)
	}
}

func TestOnlyProvidersForEKSAndWhatTheyManageAreCounted(t *testing.T) {
	read, component := workloadState("k8s", "1"), workloadState("k8s", "1")
	read["external"], component["custom"] = true, false
	report := run(t, exportOf(
		providerState("k8s", "1", using(entry(orchid, "orchid"))), read, component, nil,
		providerState("gke", "2", fields{"kubeconfig": encode(config(entry("https://192.0.2.1", "gke"), fields{"token": "other"}))}),
		providerState("files", "3", fields{"renderYamlToDirectory": "out"}),
	))
	assert.Equal(t, []Provider{{providers + "k8s", 0, false}}, report.Providers)
	assert.Equal(t, "warn no-identifier, warn no-protect", summary(report))
	assert.False(t, report.Failed())
	assert.Equal(t, "The stack has no Kubernetes provider for EKS.\n", text(t, run(t, exportOf())))
}
