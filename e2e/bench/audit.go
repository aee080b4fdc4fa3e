package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const workloadsPerProvider = 99

// benchAudit times audit on stacks in which every provider is replaced, with all its workloads.
func benchAudit(b *bench) {
	w := rig.NewWorld(b, rig.StartAWS(b), "eksauth")
	before, after := rig.NewAuthority(b).Base64(), rig.NewAuthority(b).Base64()
	for _, input := range []audit.Input{audit.Preview, audit.Export} {
		auditor := func(resources int) *entrant {
			path := w.WriteFile(fmt.Sprintf("%d.json", resources), "")
			size := writeLargeStack(b, path, input, resources, before, after)
			e := &entrant{
				name:    fmt.Sprintf("%s of %d resources (%d MB)", input, resources, size/1e6),
				command: func() *exec.Cmd { return w.Command("eksauth", "audit", "--json", path) },
				check:   func(output rig.Output) error { return checkEveryWorkloadIsCounted(output, resources) },
			}
			if input == audit.Preview {
				e.exitCode = 1
			}
			return e
		}
		small, large := auditor(5_000), auditor(50_000)
		b.race(21, small, large)
		b.atMost("growth in time, for 10 times the resources", large.median()/small.median(), 10)
		b.atMost("MB resident, "+large.name, b.peakMB(large), 500)
	}
}

func checkEveryWorkloadIsCounted(output rig.Output, resources int) error {
	var report audit.Report
	if err := json.Unmarshal([]byte(output.Stdout), &report); err != nil {
		return err
	}
	counted := 0
	for _, p := range report.Providers {
		counted += 1 + p.Workloads
	}
	for _, f := range report.Findings {
		if f.ID == "same-cluster" {
			counted += 1 + len(f.Workloads)
		}
	}
	if counted != resources {
		return fmt.Errorf("the report covers %d resources of %d", counted, resources)
	}
	return nil
}

// writeLargeStack writes a preview of a change of CA, or an export from before it, and returns its size.
func writeLargeStack(b *bench, path string, input audit.Input, resources int, caBefore, caAfter string) int {
	file, err := os.Create(path)
	b.must(err)
	defer file.Close()
	out := bufio.NewWriter(file)
	opening, closing := `{"steps": [`, `]}`
	if input == audit.Export {
		opening, closing = `{"version": 3, "deployment": {"resources": [`, `]}}`
	}
	size := 0
	for i := range resources {
		old := largeStackResource(i, "old", caBefore)
		var item any = old
		if input == audit.Preview {
			item = map[string]any{"op": "replace", "urn": old.URN, "oldState": old, "newState": largeStackResource(i, "new", caAfter), "replaceReasons": []string{"provider"}}
		}
		text, err := json.MarshalIndent(item, "        ", "    ") // as Pulumi does
		b.must(err)
		written, _ := fmt.Fprintf(out, "%s\n%s", opening, text) // Flush reports a failure.
		size, opening = size+written, ","
	}
	_, _ = out.WriteString(closing)
	b.must(out.Flush())
	return size
}

func largeStackResource(i int, id, ca string) apitype.ResourceV3 {
	provider := fmt.Sprintf("urn:pulumi:dev::large::pulumi:providers:kubernetes::cluster-%d", i/(workloadsPerProvider+1))
	if i%(workloadsPerProvider+1) == 0 {
		inputs := map[string]any{"kubeconfig": strings.Replace(manyContexts(1, ca), "current-context: ''", "current-context: "+awstest.Cluster{Name: "cluster-0000"}.ARN(), 1)}
		return apitype.ResourceV3{URN: resource.URN(provider), ID: resource.ID(id), Custom: true, Type: "pulumi:providers:kubernetes", Inputs: inputs, Outputs: inputs}
	}
	name := fmt.Sprintf("settings-%d", i)
	object := map[string]any{
		"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": name, "labels": map[string]any{"app": name}},
		"data": map[string]any{"settings": strings.Repeat("key = value\n", 20)},
	}
	return apitype.ResourceV3{
		URN: resource.URN("urn:pulumi:dev::large::kubernetes:core/v1:ConfigMap::" + name), Custom: true, Type: "kubernetes:core/v1:ConfigMap",
		Provider: provider + "::" + id, Inputs: object, Outputs: object,
	}
}
