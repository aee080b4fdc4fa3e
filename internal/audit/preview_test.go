package audit

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAProvidersReplacement(t *testing.T) {
	const same, other, cannotTell = "fail same-cluster", "note other-cluster", "fail cannot-tell"
	start := entry(orchid, "orchid")
	with := func(cluster object, key, value string) object {
		cluster = maps.Clone(cluster)
		cluster[key] = value
		return cluster
	}
	tunnel := func(to, ca string) object {
		return with(entry("https://localhost:8443", ca), "tls-server-name", strings.TrimPrefix(to, "https://"))
	}
	for name, c := range map[string]struct {
		before, after object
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
		"another port on localhost": {using(entry("https://localhost:1", "a")), using(entry("https://localhost:2", "b")), other, ""},
		"another context":           {using(start), using(start, "context", "lily"), other, ""},
		"another cluster entry":     {using(start), using(start, "cluster", "lily"), other, ""},
		"an object":                 {object{"kubeconfig": config(start, healthyUser())}, using(with(start, "proxy-url", "http://me:hunter22@proxy")), same, "cause: kubeconfig.proxy-url"},
		"another identifier":        {using(start, "clusterIdentifier", "hunter22"), using(start, "clusterIdentifier", "b"), same, "2. remove clusterIdentifier"},
		"an unknown identifier":     {using(start, "clusterIdentifier", "a"), using(start, "clusterIdentifier", unknownValue), same, "keep clusterIdentifier known"},
		"a dropped identifier":      {using(start, "clusterIdentifier", "a"), using(entry(orchid, "new")), same, "keep the same clusterIdentifier"},
		"unknown":                   {using(start), object{"kubeconfig": unknownValue}, cannotTell, "--target"},
		"an unknown context":        {using(start), using(start, "context", unknownValue), cannotTell, "unknown"},
		"hidden":                    {object{"kubeconfig": hiddenValue}, using(entry(lily, "lily")), cannotTell, "--show-secrets"},
		"a file":                    {object{"kubeconfig": "~/.kube/config"}, using(start), cannotTell, "a file"},
		"no kubeconfig":             {nil, using(start), cannotTell, "a file"},
		"a broken kubeconfig":       {using(start), object{"kubeconfig": "clusters: [\nhunter22"}, cannotTell, "does not load"},
		"rendering to files":        {object{"renderYamlToDirectory": "a"}, object{"renderYamlToDirectory": "b"}, "", "No change of provider"},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, object{"steps": replacing(c.before, c.after)})
			assert.Equal(t, c.want, summary(report))
			assert.Contains(t, text(t, report), c.says)
			assert.NotContains(t, text(t, report)+encode(report), "hunter22")
		})
	}
}

func TestWhichStepsCount(t *testing.T) {
	before, after := using(entry(orchid, "old")), using(entry(orchid, "new"))
	old, second := providerState("k8s", "1", before), providerState("second", "2", after)
	replaced := replacing(before, after)[0]
	workload := func(provider, id string, reasons ...string) object {
		return stepOf("replace", workloadState("k8s", "1"), workloadState(provider, id), reasons...)
	}
	oldCopy := stepOf("delete-replaced", workloadState("k8s", "1"), nil)
	retained := workloadState("k8s", "1")
	retained["retainOnDelete"] = true
	for name, c := range map[string]struct {
		steps      []object
		want, says string
	}{
		"a provider with no workloads":    {[]object{replaced}, "", ""},
		"a workload's own replacement":    {[]object{workload("k8s", "1", "spec"), oldCopy}, "", ""},
		"the same, in a harmless move":    {[]object{workload("second", "2", "spec")}, "", ""},
		"deletedWith the provider":        {[]object{replaced, workload("k8s", unknownValue, "deletedWith")}, "fail same-cluster", ""},
		"deleted first":                   {[]object{oldCopy, replaced, workload("k8s", unknownValue)}, "fail same-cluster", "deleteBeforeReplace"},
		"a move":                          {[]object{stepOf("same", second, second), workload("second", "2", "provider"), stepOf("delete", old, nil)}, "fail same-cluster", "both providers"},
		"a move, without its start":       {[]object{stepOf("same", second, second), workload("second", "2", "provider")}, "fail cannot-tell", "--show-sames"},
		"a move, without its end":         {[]object{workload("second", "2", "provider"), stepOf("delete", old, nil)}, "fail cannot-tell", "--show-sames"},
		"a move to the default":           {[]object{workload("default_4_24_1", "2", "provider"), stepOf("delete", old, nil)}, "fail cannot-tell", "default providers"},
		"an old copy, without the sames":  {[]object{oldCopy, stepOf("delete-replaced", old, nil)}, "fail cannot-tell", "--show-sames"},
		"an old copy that is retained":    {[]object{stepOf("delete-replaced", retained, nil)}, "", ""},
		"an old copy of what is deleted":  {[]object{oldCopy, stepOf("delete", workloadState("k8s", "2"), nil)}, "", ""},
		"an old copy of an own change":    {[]object{oldCopy, stepOf("same", workloadState("k8s", "1"), workloadState("k8s", "1"))}, "", ""},
		"a failed move elsewhere, undone": {[]object{stepOf("replace", providerState("k8s", "2", using(entry(lily, "lily"))), old), workload("k8s", unknownValue, "provider")}, "fail cannot-tell", "--show-replacement-steps"},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, object{"steps": c.steps, "changeSummary": object{"same": 3}})
			assert.Equal(t, c.want, summary(report))
			assert.Contains(t, text(t, report), c.says)
		})
	}
}

func TestAFailedPreviewFailsAndIsNotQuoted(t *testing.T) {
	diagnostics := []object{{"severity": "warning", "message": "a warning"}}
	assert.False(t, run(t, object{"diagnostics": diagnostics, "changeSummary": object{"same": 1}}).Failed())
	printed := []object{{"severity": "info#err", "message": "Error: hunter22"}}
	assert.False(t, run(t, object{"diagnostics": printed, "changeSummary": object{"same": 2}}).Failed())
	assert.True(t, run(t, object{"diagnostics": printed, "changeSummary": object{"same": 1}}).Failed())

	report := run(t, object{"diagnostics": append(diagnostics, object{"severity": "error", "urn": web, "message": "error: hunter22"})})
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
	report := run(t, object{"steps": steps})
	assert.Len(t, report.Findings[0].Workloads, 61)
	assert.Contains(t, text(t, report), "and 11 more")
	assert.NotContains(t, text(t, report), "\x1b")
}
