package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const previewClusters = 10

func benchPreview(b *bench) {
	b.previewAgainstStashes()
	b.previewOfLookUps()
}

// previewAgainstStashes times a first preview from Node.js, against one of as many pulumi:index:Stash resources with
// the same inputs. The engine has those built in, and they do nothing, so no provider can be faster. A
// WideStash shows how much of the difference comes from declaring a Kubeconfig's properties.
func (b *bench) previewAgainstStashes() {
	rig.Make(b, "typescript")
	world := rig.NewWorld(b, rig.StartAWS(b), "aws")
	stack := world.YAMLStack("name: first\nruntime: nodejs\n") // The program is inline, and no update ever runs.
	node, program, ca := rig.Tool(b, "node"), rig.Root("bin", "js", "e2e", "rig", "first_preview.js"), rig.NewAuthority(b).Base64()
	preview := func(kind string, count int) *entrant {
		return &entrant{
			name: fmt.Sprintf("A first preview from Node.js, %d of %s", count, kind),
			command: func() *exec.Cmd {
				command := world.Command(node, program, kind, strconv.Itoa(count), ca)
				command.Dir = stack.Dir
				return command
			},
			check: func(output rig.Output) error {
				if created := strings.TrimSpace(output.Stdout); created != strconv.Itoa(count+1) { // The stack is a resource too.
					return fmt.Errorf("the preview creates %s resources", created)
				}
				return nil
			},
		}
	}
	for _, size := range []struct{ count, runs int }{{50, 11}, {500, 5}} {
		ours, stashes, wide := preview("Kubeconfig", size.count), preview("Stash", size.count), preview("WideStash", size.count)
		b.race(size.runs, ours, stashes, wide)
		fmt.Printf("- for comparison, %d Kubeconfigs over as many Stashes: %.3g\n", size.count, ours.median()/stashes.median())
		fmt.Printf("- for comparison, over Stashes that declare as many properties: %.3g\n", ours.median()/wide.median())
	}
}

// previewOfLookUps times `pulumi preview` of deployed stacks of Kubeconfigs that are all looked up.
func (b *bench) previewOfLookUps() {
	aws, authority := rig.StartAWS(b), rig.NewAuthority(b)
	for i := range previewClusters {
		aws.PutCluster(awstest.Cluster{
			Name: fmt.Sprint("cluster-", i), Endpoint: fmt.Sprintf("https://%d.gr7.eu-west-1.eks.amazonaws.com", i), CA: authority.Base64(),
		})
	}
	world := rig.NewWorld(b, aws, "aws")
	world.Setenv("PULUMI_SKIP_CHECKPOINTS=true") // The first update would write the whole state for each resource.
	deploy := func(count int) (*rig.Stack, *entrant) {
		program := fmt.Sprintf("name: scale-%d\nruntime: yaml\nresources:\n", count)
		for i := range count {
			program += fmt.Sprintf("  kc%d: {type: 'eksauth:Kubeconfig', properties: {clusterName: cluster-%d, region: eu-west-1}}\n", i, i%previewClusters)
		}
		stack := world.YAMLStack(program)
		stack.Up()
		return stack, &entrant{
			name:    fmt.Sprintf("`pulumi preview`, %d Kubeconfigs", count),
			command: func() *exec.Cmd { return stack.Command("preview", "--expect-no-changes") },
		}
	}
	_, small := deploy(50)
	stack, large := deploy(500)
	b.race(5, small, large)
	b.atMost("500 against 50, times as long", large.median()/small.median(), 10)

	aws.ResetCalls()
	peak := b.pluginPeakMB(stack)
	calls := float64(aws.Count("DescribeCluster"))
	b.judge(calls == previewClusters, "DescribeCluster calls for 500", calls, "exactly", previewClusters)
	b.atMost("the plugin's peak memory for 500, MB", peak, 100)
}

// pluginPeakMB runs a preview attached to a plugin of our own starting, which outlives it and can
// then be asked how much it had resident.
func (b *bench) pluginPeakMB(stack *rig.Stack) float64 {
	plugin := stack.World.Command(rig.Tool(b, "pulumi-resource-eksauth"))
	stdout, err := plugin.StdoutPipe()
	b.must(err)
	b.must(plugin.Start())
	port, err := bufio.NewReader(stdout).ReadString('\n')
	b.must(err)
	stack.World.Setenv("PULUMI_DEBUG_PROVIDERS=eksauth:" + strings.TrimSpace(port))
	stack.Preview("--expect-no-changes")

	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", plugin.Process.Pid))
	b.must(err)
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(line, &kibibytes)
	b.must(err)
	return kibibytes * 1024 / 1e6
}
