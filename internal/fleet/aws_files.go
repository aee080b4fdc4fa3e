package fleet

import (
	"fmt"
	"maps"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
)

// matchFilesWith returns the synced.Sync.MatchFiles of a run that reads these AWS files. It makes no call.
func matchFilesWith(runFiles map[string]string) func(identity.Identity, map[string]string) synced.FilesMatch {
	found := map[string]awscreds.Origin{}
	credentialsIn := func(files map[string]string, id identity.Identity) awscreds.Origin {
		key := fmt.Sprint(files, id)
		if _, isKnown := found[key]; !isKnown {
			found[key], _ = awscreds.Find(awscreds.Options{Identity: id, Env: awscreds.EnvForFiles(files)})
		}
		return found[key]
	}
	return func(id identity.Identity, files map[string]string) synced.FilesMatch {
		if maps.Equal(files, runFiles) {
			return synced.AlikeFiles
		}
		switch own, none := credentialsIn(files, id), (awscreds.Origin{}); {
		case own == none && len(files) == 0:
			return synced.LacksFiles
		case own != none && own == credentialsIn(runFiles, id):
			return synced.AlikeFiles
		}
		return synced.OtherFiles
	}
}
