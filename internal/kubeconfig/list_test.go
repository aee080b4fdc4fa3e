package kubeconfig_test

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/sample"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

func TestAnEditSeesWhatWasWrittenSinceTheListWasOpened(t *testing.T) {
	path := filepath.Join(sample.SetList(t, map[string]string{"a": "kind: Config\n"}), "a")
	list, _, err := kubeconfig.OpenList(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte(sample.Mine), 0o600))
	_, err = list.Edit(t.Context(), path, func(doc *kubeconfig.Document) error {
		merge.NewWriter(list, doc).Contexts(sample.Parse(t, sample.Orchid), false)
		return nil
	})
	require.NoError(t, err)
	saved, _, err := kubeconfig.OpenList(path)
	require.NoError(t, err)
	assert.Equal(t, []string{"kind", "orchid"}, saved.Names(kubeconfig.Contexts))
}

func TestAListChoosesTheFileThatHoldsTheEntryElseTheFirst(t *testing.T) {
	home := sample.SetList(t, map[string]string{"broken": "a: [", "b": sample.Orchid}, "~/absent", "~/broken", "~/b")
	list, warnings, err := kubeconfig.OpenList("")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(home, "b"), list.Choose(kubeconfig.Has(kubeconfig.Clusters, "orchid")))
	assert.Equal(t, filepath.Join(home, "absent"), list.Choose(kubeconfig.Has(kubeconfig.Clusters, "lily")))
	require.Len(t, warnings, 2)
	assert.ErrorContains(t, warnings[0], "broken: line 1")
	assert.ErrorContains(t, warnings[1], `does not expand the ~ in "~/absent"`)
}

func TestAListSaysWhatAnEarlierFileHides(t *testing.T) {
	home := sample.SetList(t, map[string]string{"a": sample.Swap(t, sample.Mine, "- name: kind\n  user", "- name: orchid\n  user")}, "~/a", "~/b")
	list, _, err := kubeconfig.OpenList("")
	require.NoError(t, err)
	assert.Empty(t, list.Shadows(filepath.Join(home, "a"), sample.Parse(t, sample.Orchid).Keys(), "orchid"))
	notes := list.Shadows(filepath.Join(home, "b"), sample.Parse(t, sample.Orchid).Keys(), "orchid")
	require.Len(t, notes, 2)
	assert.Contains(t, notes[0], `the user "orchid" of `+filepath.Join(home, "a"))
	assert.Contains(t, notes[1], `stays on the context "kind"`)
}

func TestManyGoroutinesMayReadAList(t *testing.T) {
	list := kubeconfig.List{{Document: sample.Parse(t, sample.Orchid)}}
	found := make([]*yamledit.Node, 16)
	var group sync.WaitGroup
	for i := range found {
		group.Go(func() {
			_, err := list.Resolve("orchid")
			assert.NoError(t, err)
			found[i] = list.Body(kubeconfig.Users, "orchid").Get("exec", "command")
		})
	}
	group.Wait()
	assert.Len(t, slices.Compact(found), 1, "each got a node of its own")
}

func TestAnEntryIsNeededByTheFilesThatDoNotDefineItThemselves(t *testing.T) {
	const context = "contexts:\n- {name: apps, context: {cluster: orchid, user: me}}\n"
	for text, isNeeded := range map[string]bool{
		context: true,
		context + "clusters:\n- {name: orchid}\n": false,
		context + "cut off: [":                    true,
		"cut off: [":                              false,
	} {
		home := sample.SetList(t, map[string]string{"a": "clusters:\n- {name: orchid}\n", "b": text}, "~/a", "~/b")
		for _, explicit := range []string{"", filepath.Join(home, "a")} {
			list, _, err := kubeconfig.OpenList(explicit)
			require.NoError(t, err)
			dependents := list.Dependents(list[0].Document)[kubeconfig.Key{Section: kubeconfig.Clusters, Name: "orchid"}]
			assert.Equal(t, isNeeded, dependents != nil, text)
		}
	}
}
