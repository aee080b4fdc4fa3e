package cli

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// changingOrganisation has roles and clusters that come and go. It is the test's own account of what is live.
type changingOrganisation struct {
	syncWorld
	random *rand.Rand
}

// change decides anew which roles are assigned and which clusters exist, and returns the contexts that are live now.
func (o changingOrganisation) change() map[string]bool {
	live := map[string]bool{}
	var assigned []string
	for _, account := range []string{"012345678901", "222222222222", "333333333333"} {
		roles := slices.DeleteFunc([]string{"Admin", "Billing", "Viewer"}, func(string) bool { return o.random.IntN(4) == 0 })
		for _, role := range roles {
			assigned = append(assigned, "arn:aws:iam::"+account+":role/"+role)
		}
		for i, name := range []string{"fern", "iris", "rose", "sage"} {
			cluster := readyCluster(name)
			if cluster.Account, cluster.Region = account, []string{"eu-west-1", "us-east-2"}[i/3]; o.random.IntN(4) == 0 {
				o.DeleteCluster(cluster.ARN())
				continue
			}
			o.PutCluster(cluster)
			for _, role := range roles {
				live[strings.Join([]string{name, cluster.Region, account, role}, ".")] = true
			}
		}
	}
	o.SetSSORoles(assigned...)
	return live
}

// injectFaults spoils about one call in five.
func (o changingOrganisation) injectFaults() {
	random := rand.New(rand.NewPCG(o.random.Uint64(), 0))
	faults := []awstest.Fault{
		awstest.Incomplete, awstest.Incomplete, awstest.Incomplete, awstest.Empty, awstest.Foreign,
		awstest.Throttle, awstest.ServerError, awstest.CutShort, awstest.RegionDisabled,
	}
	o.InjectFunc(func(awstest.Call) awstest.Fault {
		if random.IntN(5) > 0 {
			return 0
		}
		return faults[random.IntN(len(faults))]
	})
}

func TestUnderRandomFaultsSyncRemovesOnlyWhatIsGone(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			o := changingOrganisation{newSyncWorld(t), rand.New(rand.NewPCG(seed, 0))}
			o.update("--name", "orchid", "--alias", "by-hand")
			live, byHand := o.change(), []string{"by-hand"}
			o.sync(0)
			var copies []string
			var failed, removed int
			for round := range 3 {
				name := fmt.Sprint("copy-", round)
				original := slices.Sorted(maps.Keys(live))[o.random.IntN(len(live))]
				copies, byHand = append(copies, o.copyContext(original, name)), append(byHand, name)
				live = o.change()
				o.injectFaults()
				for range 2 {
					mustStay := slices.DeleteFunc(o.contexts(), func(name string) bool { return !live[name] && !slices.Contains(byHand, name) })
					run := runOnFiles(t, "", "sync", "--prune")
					require.Subset(t, o.contexts(), mustStay, run)
					failed, removed = failed+run.code, removed+strings.Count(run.stdout, "removed  ")
				}
				o.ClearFaults()
				removed += strings.Count(o.run(0, "--prune").stdout, "removed  ")
				require.ElementsMatch(t, slices.AppendSeq(slices.Clone(byHand), maps.Keys(live)), o.contexts())
				for _, copied := range copies {
					assert.Contains(t, o.text(), copied)
				}
				config := o.config(o.path)
				for _, context := range config.Contexts {
					assert.Contains(t, o.text(), "- name: "+context.Context.User+"\n  user:")
					assert.Contains(t, o.text(), "- name: "+context.Context.Cluster+"\n  cluster:")
				}
			}
			assert.NotZero(t, failed, "the faults were met")
			assert.NotZero(t, removed)
		})
	}
}
