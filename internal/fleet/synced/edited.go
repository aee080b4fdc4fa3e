package synced

import (
	"fmt"
	"maps"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// whyNotOurs says why an origin's user may sign as someone else than this run would have it, or returns "". Such a user
// is neither rewritten nor removed, since what the run found out says nothing about it. block is the user's exec block.
func (s *syncing) whyNotOurs(origin Origin, user *yamledit.Node, block authenticator.Block) string {
	if user == nil {
		return ""
	}
	if edits := editsTo(origin, user, block); len(edits) > 0 {
		return fmt.Sprintf("its user was changed by hand (%s)", strings.Join(edits, ", "))
	}
	if files := awscreds.FileVariablesIn(block.Env); !maps.Equal(files, s.AWSFiles) && !s.lacksItsFiles(origin, block) {
		if own := s.credentialsIn(files, origin); own == (awscreds.Origin{}) || own != s.credentialsIn(s.AWSFiles, origin) {
			return "its user takes its credentials from other AWS files than this run reads"
		}
	}
	return ""
}

// editsTo names the fields, flags and variables by which a user signs otherwise than sync wrote it to.
func editsTo(origin Origin, user *yamledit.Node, block authenticator.Block) (names []string) {
	for _, field := range user.Children() { // Each of the others signs in, or has the user act as another.
		if key := field.Key(); key != "exec" && key != "extensions" && !kubeconfig.IsEmpty(field) {
			names = append(names, key)
		}
	}
	if !block.Known() {
		return append(names, "exec")
	}
	written := origin.login()
	written.Env = awscreds.FileVariablesIn(block.Env)
	for _, d := range authenticator.Compare(written.Block(origin.target(block.OutpostClusterID)), block) {
		isOutranked := d.Option == "env" && d.Aspect == authenticator.Precedence // Our flags win over such a variable.
		if d.Option == "authenticator" || d.Aspect != authenticator.Setting && !isOutranked {
			names = append(names, d.Name)
		}
	}
	return names
}

// lacksItsFiles reports whether a block names no AWS files, and can sign only with those that this run reads. Releases
// before 0.4.0 wrote such blocks.
func (s *syncing) lacksItsFiles(origin Origin, block authenticator.Block) bool {
	return len(s.AWSFiles) > 0 && len(awscreds.FileVariablesIn(block.Env)) == 0 && s.credentialsIn(nil, origin) == awscreds.Origin{}
}

// credentialsIn returns where the origin's profile or SSO role leads in some AWS files, or the zero value. It makes no call.
func (s *syncing) credentialsIn(files map[string]string, origin Origin) awscreds.Origin {
	login := origin.login()
	key := fmt.Sprint(files, login.Identity)
	if _, isKnown := s.credentials[key]; !isKnown {
		s.credentials[key], _ = awscreds.Find(awscreds.Options{Identity: login.Identity, Env: awscreds.EnvForFiles(files)})
	}
	return s.credentials[key]
}

// whyUserIsNotOurs is whyNotOurs for the origin's user as the file has it now.
func (s *syncing) whyUserIsNotOurs(origin Origin) string {
	user := origin.body(s.doc, kubeconfig.Users)
	return s.whyNotOurs(origin, user, kubeconfig.BlockOf(user))
}
