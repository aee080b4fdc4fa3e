package provider

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/claim"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// fileClaims is the entries that the KubeconfigFiles of this run ask for.
//
// A resource may take entries over from another in its stack, since that is how a rename works. The markers in the file
// cannot tell a rename from two resources that want the same entry. Check can, because it sees both in one run.
type fileClaims struct {
	mu     sync.Mutex
	claims map[claimedEntry][]entryClaim
}

type claimedEntry struct {
	section kubeconfig.Section
	name    string
}

type entryClaim struct {
	urn   string
	paths []string
	body  *yamledit.Node
}

// add fails if another resource asked for the same context, or for a cluster or user of the same
// name with other contents, in a file that kubectl reads along with this one's.
func (f *fileClaims) add(resource, path string, doc *kubeconfig.Document) error {
	paths, err := kubefile.Paths(path)
	if err != nil {
		return nil // Create reports a path that cannot be resolved.
	}
	isOurFile := func(other string) bool {
		return slices.ContainsFunc(paths, func(path string) bool { return kubefile.SameFile(path, other) })
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.claims == nil {
		f.claims = map[claimedEntry][]entryClaim{}
	}
	var reasons []string
	var sections []kubeconfig.Section
	for _, section := range kubeconfig.Sections() {
		for _, entry := range doc.Entries(section) {
			key, body := claimedEntry{section, entry.Get("name").Text()}, entry.Get(string(section)).Clone()
			others := slices.DeleteFunc(f.claims[key], func(other entryClaim) bool { return other.urn == resource })
			rival := slices.IndexFunc(others, func(other entryClaim) bool {
				return (section == kubeconfig.Contexts || !yamledit.Equal(other.body, body)) && slices.ContainsFunc(other.paths, isOurFile)
			})
			if rival >= 0 {
				reasons = append(reasons, fmt.Sprintf("the KubeconfigFile %q also writes a %s %q to that file", urn.URN(others[rival].urn).Name(), section, key.name))
				sections = append(sections, section)
			}
			f.claims[key] = append(others, entryClaim{resource, paths, body})
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return problem.New(strings.Join(reasons, "; "), claim.RenameAdvice(sections)+", or give one of the two files another path")
}
