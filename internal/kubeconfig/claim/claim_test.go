package claim

import (
	"strings"
	"testing"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/sample"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

var (
	first    = Owner{Stack: "shop/prod", ID: "a1"}
	sibling  = Owner{Stack: "shop/prod", ID: "b2"}
	stranger = Owner{Stack: "blog/dev", ID: "c3"}
)

func tryClaim(t *testing.T, file string, wanted Claim, entries string) (string, error) {
	t.Helper()
	wanted.Entries = sample.Parse(t, entries)
	main, err := CheckEntries(wanted.Entries)
	require.NoError(t, err)
	doc := sample.Parse(t, file)
	if _, err := wanted.Apply(doc, main); err != nil {
		return "", err
	}
	return sample.TextOf(t, doc), nil
}

func claimed(t *testing.T, file string, owner Owner, entries string) string {
	t.Helper()
	text, err := tryClaim(t, file, Claim{Owner: owner}, entries)
	require.NoError(t, err)
	return text
}

func released(t *testing.T, file string, owner Owner) string {
	t.Helper()
	doc := sample.Parse(t, file)
	owner.Release(kubeconfig.List{{Document: doc}}, doc)
	return sample.TextOf(t, doc)
}

func withContextNamed(t *testing.T, name string) string {
	return sample.Swap(t, sample.Orchid, "- name: orchid\n  context:", "- name: "+name+"\n  context:")
}

func TestTheMarkersFormatIsFrozen(t *testing.T) {
	entries := sample.Swap(t, sample.Orchid, "    user: orchid\n", "    user: orchid\n    namespace: apps\n")
	assert.Equal(t, sample.Swap(t, entries, "    namespace: apps\n", `    namespace: apps
    extensions:
    - name: eksauth
      extension:
        stack: shop/prod
        id: a1
        cluster: orchid
        user: orchid
        fields:
        - context.namespace
`), claimed(t, "", first, entries))
}

func TestClaimThenReleaseGivesBackTheFile(t *testing.T) {
	text := claimed(t, sample.Mine, first, sample.Orchid)
	assert.Equal(t, text, claimed(t, text, first, sample.Orchid))
	assert.Equal(t, text, released(t, text, sibling), "another owner removes nothing")
	assert.Equal(t, sample.Mine, released(t, text, first))
}

func TestReleaseGivesBackKeysThatWereAbsentOrNull(t *testing.T) {
	const file = "apiVersion: v1\nclusters: null # none\ncontexts:\n"
	doc := sample.Parse(t, claimed(t, file, first, sample.Orchid))
	kubeconfig.SetCurrentContext(doc, "orchid")
	text := sample.TextOf(t, doc)
	assert.Contains(t, text, `        before:
          clusters: "null"
          contexts: blank
          current-context: absent
          users: absent
`)
	assert.Equal(t, text, claimed(t, text, first, sample.Orchid))
	assert.Equal(t, file, released(t, claimed(t, text, sibling, sample.Orchid), sibling))
}

func TestEntriesOfOthersNeedOverwrite(t *testing.T) {
	for want, file := range map[string]string{
		`context "orchid" is already there`:                  sample.Orchid,
		`context "orchid" belongs to another KubeconfigFile`: claimed(t, "", stranger, sample.Orchid),
		`cluster "orchid" is already there`:                  "clusters:\n- {name: orchid, cluster: {server: other}}\n",
		`user "orchid" is already there`:                     "users:\n- {name: orchid, user: {token: t}}\n",
	} {
		_, err := tryClaim(t, file, Claim{Owner: first, HasWritten: true}, sample.Orchid)
		require.ErrorContains(t, err, want)

		text, err := tryClaim(t, file, Claim{Owner: first, Overwrite: true}, sample.Orchid)
		require.NoError(t, err)
		assert.Equal(t, text, claimed(t, text, first, sample.Orchid), "they are now its own")
	}
}

func TestNoClaimRedirectsAnotherContext(t *testing.T) {
	for input, change := range map[string][]string{
		"clusterEntryName": {"orchid.example", "production.example"},
		"userName":         {"      - orchid\n", "      - orchid\n      - --profile=admin\n"},
	} {
		staging, production := withContextNamed(t, "staging"), sample.Swap(t, sample.Orchid, change...)
		for name, file := range map[string]string{
			"by hand":       staging,
			"another stack": claimed(t, "", stranger, staging),
			"its own stack": claimed(t, "", sibling, staging),
			"co-owned":      claimed(t, claimed(t, "", stranger, staging), first, sample.Orchid),
		} {
			for _, overwrite := range []bool{false, true} {
				_, err := tryClaim(t, file, Claim{Owner: first, Overwrite: overwrite}, production)
				require.ErrorContains(t, err, `of the context "staging"`, name)
				assert.Equal(t, "on the Kubeconfig, set another "+input, problem.Hint(err), name)
			}
		}
	}
}

func TestAClaimHidesNoEntryOfAnotherFile(t *testing.T) {
	sample.SetList(t, map[string]string{"b": withContextNamed(t, "staging")}, "~/a", "~/b")
	list, _, err := kubeconfig.OpenList("")
	require.NoError(t, err)
	_, _, err = list.Preview(list.Paths()[0], func(doc *kubeconfig.Document) error {
		_, err := Claim{Owner: first, List: list, Entries: sample.Parse(t, sample.Swap(t, sample.Orchid, "orchid.example", "production.example"))}.Apply(doc, "")
		return err
	})
	assert.ErrorContains(t, err, `the server of the context "staging"`)
}

func TestAnotherStacksContextForAnotherServerIsNeverTakenOver(t *testing.T) {
	for _, overwrite := range []bool{false, true} {
		_, err := tryClaim(t, claimed(t, "", stranger, sample.Orchid), Claim{Owner: first, Overwrite: overwrite}, sample.Swap(t, sample.Orchid, "orchid.example", "production.example"))
		require.ErrorContains(t, err, "in stack blog/dev")
		assert.Equal(t, "on the Kubeconfig, set another clusterEntryName and contextName", problem.Hint(err))
	}
}

func TestResourcesOfOneStackMoveToANewEndpointOneAfterTheOther(t *testing.T) {
	both := func(file, host string) string {
		file = claimed(t, file, first, sample.Swap(t, sample.Orchid, "orchid.example", host))
		return claimed(t, file, sibling, sample.Swap(t, withContextNamed(t, "admin"), "orchid.example", host))
	}
	assert.Equal(t, both(sample.Mine, "new.example"), both(both(sample.Mine, "old.example"), "new.example"))
}

func TestAnEqualEntryOfTheUsersIsUsedButNotOwned(t *testing.T) {
	file := withContextNamed(t, "by-hand")
	assert.Equal(t, file, released(t, claimed(t, file, first, sample.Orchid), first))
}

func TestEntriesLeftByDeleteContextAreTakenBack(t *testing.T) {
	doc := sample.Parse(t, claimed(t, sample.Mine, first, sample.Orchid))
	doc.Remove(kubeconfig.Contexts, "orchid")
	text, err := tryClaim(t, sample.TextOf(t, doc), Claim{Owner: first, HasWritten: true}, sample.Orchid)
	require.NoError(t, err)
	assert.Equal(t, sample.Mine, released(t, text, first))
}

func TestNewNamesLeaveNoStraysAndTakeTheCurrentContextAlong(t *testing.T) {
	renamed := sample.Swap(t, sample.Orchid, ": orchid\n", ": lily\n")
	current := func(name string) string {
		return sample.Swap(t, sample.Mine, "current-context: kind", "current-context: "+name)
	}
	text := claimed(t, claimed(t, current("orchid"), first, sample.Orchid), first, renamed)
	assert.Equal(t, claimed(t, current("lily"), first, renamed), text)
	assert.Equal(t, current(`""`), released(t, text, first))
}

// Pulumi renames or replaces a resource by creating the new one, and then deleting the old.
func TestASuccessorLeavesNeitherStraysNorGaps(t *testing.T) {
	for name, entries := range map[string]string{
		"same entries": sample.Orchid,
		"new user":     sample.Swap(t, sample.Orchid, "user: orchid", "user: admin", "- name: orchid\n  user:", "- name: admin\n  user:"),
		"new server":   sample.Swap(t, sample.Orchid, "orchid.example", "new.example"),
		"new context":  withContextNamed(t, "lily"),
	} {
		t.Run(name, func(t *testing.T) {
			text := released(t, claimed(t, claimed(t, sample.Mine, first, sample.Orchid), sibling, entries), first)
			assert.Equal(t, claimed(t, sample.Mine, sibling, entries), text)
			assert.Equal(t, sample.Mine, released(t, text, sibling))
		})
	}
}

func TestSharedEntriesGoWithTheLastOwner(t *testing.T) {
	other := withContextNamed(t, "lily")
	text := claimed(t, claimed(t, sample.Mine, first, sample.Orchid), stranger, other)

	_, err := tryClaim(t, text, Claim{Owner: first}, sample.Swap(t, sample.Orchid, "eksauth", "aws"))
	require.ErrorContains(t, err, `the signer of the context "lily"`, "one stack may not change who signs for another")

	text = released(t, text, first)
	assert.Equal(t, claimed(t, sample.Mine, stranger, other), text)
	assert.Equal(t, sample.Mine, released(t, text, stranger))
}

func TestReleaseLeavesWhatTheUserDependsOn(t *testing.T) {
	text := sample.Swap(t, claimed(t, sample.Mine, first, sample.Orchid),
		"{cluster: kind, user: kind}", "{cluster: orchid, user: other}",
		"    cluster: orchid\n    user: orchid\n", "    cluster: orchid\n    user: kind\n")
	doc := sample.Parse(t, text)
	assert.Equal(t, []string{`cluster "orchid" was left, since another context uses it: "kind"`}, first.Release(kubeconfig.List{{Document: doc}}, doc))
	assert.NotNil(t, doc.Entry(kubeconfig.Clusters, "orchid"))
	assert.NotNil(t, doc.Entry(kubeconfig.Users, "kind"), "our context was pointed at it, but it is not ours")
	assert.Nil(t, doc.Entry(kubeconfig.Users, "orchid"))
}

func TestAFieldGoesOnlyIfItsOwnerWroteIt(t *testing.T) {
	extras := []string{
		"Q0E=\n", "Q0E=\n    proxy-url: http://proxy\n",
		"      - orchid\n", "      - orchid\n      env:\n      - name: A\n        value: b\n",
	}
	plain := claimed(t, sample.Mine, first, sample.Orchid)
	assert.Equal(t, plain, claimed(t, claimed(t, sample.Mine, first, sample.Swap(t, sample.Orchid, extras...)), first, sample.Orchid))

	byHand := sample.Swap(t, plain, extras...)
	assert.Equal(t, byHand, claimed(t, byHand, first, sample.Orchid))
}

func TestCheckEntriesRefusesWhatCannotBeOwned(t *testing.T) {
	second := "- {name: b, context: {cluster: orchid, user: orchid}}\nusers:"
	for want, text := range map[string]string{
		"it has no context":                "kind: Config",
		"names no user that is in it":      sample.Swap(t, sample.Orchid, "user: orchid", "user: absent"),
		`user "spare" is used by no`:       sample.Orchid + "- {name: spare, user: {}}\n",
		"current-context names none":       strings.Replace(sample.Orchid, "users:", second, 1),
		"exec.args must be a list, not te": sample.Swap(t, sample.Orchid, "args:\n      - token\n      - --cluster-name\n      - orchid", "args: token"),
	} {
		_, err := CheckEntries(sample.Parse(t, text))
		assert.ErrorContains(t, err, want)
	}
}
