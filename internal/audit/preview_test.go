package audit

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
)

func TestAProvidersReplacement(t *testing.T) {
	const same, other, cannotTell = "fail same-cluster", "note other-cluster", "fail cannot-tell"
	start := entry(orchid, "orchid")
	tunnel := func(to, ca string) fields {
		return with(entry("https://localhost:8443", ca), "tls-server-name", strings.TrimPrefix(to, "https://"))
	}
	for name, c := range map[string]struct {
		before, after fields
		want, says    string
	}{
		"a new CA":                  {using(start), using(entry(orchid, "new")), same, "cause: kubeconfig.certificate-authority-data\n      1. undo this change\n      2. give the provider a clusterIdentifier"},
		"respelled, with a new CA":  {using(start), using(entry(strings.ToLower(orchid)+":443/", "new")), same, "cause: kubeconfig.server, kubeconfig.certificate-authority-data"},
		"another port":              {using(start), using(entry(orchid+":8443", "new")), same, ""},
		"a tunnel, with no CA":      {using(start), using(tunnel(orchid, "")), same, ""},
		"an alias, with the CA":     {using(start), using(entry("https://k8s.example.com", "orchid")), same, ""},
		"an alias, with no CA":      {using(start), using(entry("https://k8s.example.com", "")), cannotTell, "may be an alias"},
		"another cluster":           {using(start), using(entry(lily, "lily")), other, `Deployment "web::blue"`},
		"another, with no CA":       {using(start), using(entry(lily, "")), other, ""},
		"another, by one tunnel":    {using(tunnel(orchid, "orchid")), using(tunnel(lily, "lily")), other, ""},
		"a gateway with its own CA": {using(start), using(entry("https://k8s.example.com", "gateway")), cannotTell, "or a gateway"},
		"another CA and name":       {using(start), fields{"kubeconfig": config(entry("https://localhost:2", "b"), exec(authenticator.ExecV1Beta1, "--cluster-name", "lily"))}, other, "deletes the old copies"},
		"another context":           {using(start), using(start, "context", "lily"), other, ""},
		"another cluster entry":     {using(start), using(start, "cluster", "lily"), other, ""},
		"an object":                 {fields{"kubeconfig": config(start, healthyUser())}, using(with(start, "proxy-url", "http://me:hunter22@proxy")), same, "cause: kubeconfig.proxy-url"},
		"another identifier":        {using(start, "clusterIdentifier", "hunter22"), using(start, "clusterIdentifier", "b"), same, "1. put clusterIdentifier back"},
		"an unknown identifier":     {using(start, "clusterIdentifier", "a"), using(start, "clusterIdentifier", unknownValue), same, "keep clusterIdentifier known"},
		"a dropped identifier":      {using(start, "clusterIdentifier", "a"), using(entry(orchid, "new")), same, "put clusterIdentifier back"},
		"unknown":                   {using(start), fields{"kubeconfig": unknownValue}, cannotTell, "--target"},
		"an unknown context":        {using(start), using(start, "context", unknownValue), cannotTell, "unknown"},
		"hidden":                    {fields{"kubeconfig": hiddenValue}, using(entry(lily, "lily")), cannotTell, "a preview never shows"},
		"a file":                    {fields{"kubeconfig": "~/.kube/config"}, using(start), cannotTell, "a file"},
		"no kubeconfig":             {nil, using(start), cannotTell, "a file"},
		"a broken kubeconfig":       {using(start), fields{"kubeconfig": "clusters: [\nhunter22"}, cannotTell, "does not load"},
		"rendering to files":        {fields{"renderYamlToDirectory": "a"}, fields{"renderYamlToDirectory": "b"}, "", "deletes no Kubernetes object"},
		"a switch to rendering":     {using(start), fields{"renderYamlToDirectory": "b"}, same, "the switch to renderYamlToDirectory"},
		"a switch from rendering":   {fields{"renderYamlToDirectory": "b"}, using(start), "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, fields{"steps": replacing(c.before, c.after)})
			assert.Equal(t, c.want, summary(report))
			assert.Contains(t, text(t, report), c.says)
			assert.NotContains(t, text(t, report)+encode(report), "hunter22")
			assert.NotContains(t, text(t, report), "--show-secrets")
		})
	}
}

func TestWhichStepsCount(t *testing.T) {
	before, after := using(entry(orchid, "old")), using(entry(orchid, "new"))
	old, second := providerState("k8s", "1", before), providerState("second", "2", after)
	replaced := replacing(before, after)[0]
	workload := func(provider, id string, reasons ...string) fields {
		return stepOf("replace", workloadState("k8s", "1"), workloadState(provider, id), reasons...)
	}
	oldCopy := stepOf("delete-replaced", workloadState("k8s", "1"), nil)
	retained := workloadState("k8s", "1")
	retained["retainOnDelete"] = true
	for name, c := range map[string]struct {
		steps      []fields
		want, says string
	}{
		"a provider with no workloads":    {[]fields{replaced}, "", ""},
		"a workload's own replacement":    {[]fields{workload("k8s", "1", "spec"), oldCopy}, "note replaced", "cause: spec"},
		"the same, in a harmless move":    {[]fields{workload("second", "2", "spec")}, "note replaced", ""},
		"deletedWith the provider":        {[]fields{replaced, workload("k8s", unknownValue, "deletedWith")}, "fail same-cluster", ""},
		"deleted first":                   {[]fields{oldCopy, replaced, workload("k8s", unknownValue)}, "fail same-cluster", "deleteBeforeReplace"},
		"a move":                          {[]fields{stepOf("same", second, second), workload("second", "2", "provider"), stepOf("delete", old, nil)}, "fail same-cluster", "both providers"},
		"a move, without its start":       {[]fields{stepOf("same", second, second), workload("second", "2", "provider")}, "fail cannot-tell", "--show-sames"},
		"a move, without its end":         {[]fields{workload("second", "2", "provider"), stepOf("delete", old, nil)}, "fail cannot-tell", "--show-sames"},
		"a move to default-eks":           {[]fields{workload("default-eks", "2", "provider"), stepOf("delete", old, nil)}, "fail cannot-tell", "1. rename the provider"},
		"a move to the default":           {[]fields{workload("default_4_24_1", "2", "provider"), stepOf("delete", old, nil)}, "fail cannot-tell", "default providers"},
		"an old copy, without the sames":  {[]fields{oldCopy, stepOf("delete-replaced", old, nil)}, "fail cannot-tell", "--show-sames"},
		"an old copy that is retained":    {[]fields{stepOf("delete-replaced", retained, nil)}, "", ""},
		"an old copy of what is deleted":  {[]fields{oldCopy, stepOf("delete", workloadState("k8s", "2"), nil)}, "note removed", ""},
		"an old copy of an own change":    {[]fields{oldCopy, stepOf("same", workloadState("k8s", "1"), workloadState("k8s", "1"))}, "note replaced", "an earlier update"},
		"a failed move elsewhere, undone": {[]fields{stepOf("replace", providerState("k8s", "2", using(entry(lily, "lily"))), old), workload("k8s", unknownValue, "provider")}, "fail cannot-tell", "--show-replacement-steps"},
	} {
		t.Run(name, func(t *testing.T) {
			withoutSames := previewOf(c.steps...)
			withoutSames["changeSummary"].(map[string]int)["same"] = 9
			report := run(t, withoutSames)
			assert.Equal(t, c.want, summary(report))
			assert.Contains(t, text(t, report), c.says)
		})
	}
}

func TestANewSignerIsNotedAndNeverFails(t *testing.T) {
	const deployer = "arn:aws:iam::111122223333:role/deployer"
	as := func(user fields) fields { return fields{"kubeconfig": encode(config(entry(orchid, "orchid"), user))} }
	ours := func(words ...string) fields {
		return as(fields{"exec": fields{"apiVersion": authenticator.ExecV1Beta1, "command": "eksauth", "args": append(words, "--cluster-name", "orchid")}})
	}
	withRole := as(exec(authenticator.ExecV1Beta1, "--role-arn", deployer))
	for name, c := range map[string]struct {
		before, after fields
		says          string
	}{
		"the role is forgotten": {withRole, as(healthyUser()), "and role " + deployer + " now, and with "},
		"a stored token":        {as(fields{"token": "hunter22"}), withRole, "credentials that the kubeconfig holds now"},
		"another order":         {ours("token"), ours("eks", "get-token"), "it still signs with the default credentials, but"},
		"another spelling":      {withRole, as(exec(authenticator.ExecV1, "--role", deployer, "--region", "eu-west-1")), ""},
	} {
		report := runWith(t, Policy{Strict: true}, previewOf(providerUpdate(c.before, c.after)))
		assert.False(t, report.Failed(), name)
		assert.Equal(t, c.says != "", len(report.Notes) == 1, name)
		assert.Contains(t, text(t, report), c.says, name)
		assert.NotContains(t, text(t, report)+encode(report), "hunter22")
	}
}

func TestNothingIsPromisedOfAKubeconfigThatLeavesTheStack(t *testing.T) {
	kubeconfig, provider := fields{"urn": stackPrefix + kubeconfigType + "::prod"}, kept(providerState("k8s", "1", nil))
	changed := stepOf("update", kubeconfig, kubeconfig)
	exports := func(value any) fields { return kept(fields{"urn": root, "outputs": fields{"value": value}}) }
	parameter := fields{"urn": stackPrefix + "aws:ssm/parameter:Parameter::p", "propertyDependencies": fields{"value": []any{kubeconfig["urn"]}}}
	document := using(entry(orchid, "orchid"))["kubeconfig"]
	for name, c := range map[string]struct {
		steps    []fields
		promises bool
	}{
		"it stays inside":      {[]fields{exports("https://example.com"), changed, provider}, true},
		"it does not change":   {[]fields{exports(document), kept(kubeconfig), provider}, true},
		"an output":            {[]fields{exports(document), changed, provider}, false},
		"a secret output":      {[]fields{exports(hiddenValue), changed, provider}, false},
		"another resource":     {[]fields{changed, provider, stepOf("update", parameter, parameter)}, false},
		"no provider takes it": {[]fields{changed}, false},
		"a function makes it":  {[]fields{exports(document), provider}, false},
	} {
		printed := text(t, run(t, previewOf(c.steps...)))
		assert.Equal(t, c.promises, strings.Contains(printed, "deletes no Kubernetes object"), name)
		assert.Equal(t, !c.promises, strings.Contains(printed, "Other stacks"), name)
	}
}

func TestAFailedPreviewFailsAndIsNotQuoted(t *testing.T) {
	diagnostics := []fields{{"severity": "warning", "message": "a warning"}}
	assert.False(t, run(t, fields{"diagnostics": diagnostics, "changeSummary": fields{"same": 1}}).Failed())
	printed := []fields{{"severity": "info#err", "message": "Error: hunter22"}}
	assert.False(t, run(t, fields{"diagnostics": printed, "changeSummary": fields{"same": 2}}).Failed())
	assert.True(t, run(t, fields{"diagnostics": printed, "changeSummary": fields{"same": 1}}).Failed())

	report := run(t, fields{"diagnostics": append(diagnostics, fields{"severity": "error", "urn": web, "message": "error: hunter22"})})
	assert.Equal(t, "fail preview-failed", summary(report))
	assert.Contains(t, text(t, report), `failed at kubernetes:apps/v1:Deployment "web::blue"`)
	assert.NotContains(t, encode(report), "hunter22")
}

func TestTheTextListsSomeWorkloadsAndNoControlCharacter(t *testing.T) {
	steps := replacing(using(entry(orchid, "old")), using(entry(orchid, "new")))
	for i := range 60 {
		another := maps.Clone(steps[1])
		another["urn"] = fmt.Sprintf("%s\x1b[2J%d", web, i)
		steps = append(steps, another)
	}
	report := run(t, fields{"steps": steps})
	assert.Len(t, report.Findings[0].Workloads, 61)
	assert.Contains(t, text(t, report), "and 11 more")
	assert.NotContains(t, text(t, report), "\x1b")
}
