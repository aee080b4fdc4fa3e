package synced

import (
	"fmt"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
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
	if s.filesOf(origin, block) == OtherFiles {
		return "its user takes its credentials from other AWS files than this run reads"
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
	written.Env = identity.FileVariablesIn(block.Env)
	for _, d := range authenticator.Compare(written.Block(origin.target(block.OutpostClusterID)), block) {
		isOutranked := d.Option == "env" && d.Aspect == authenticator.Precedence // Our flags win over such a variable.
		if d.Option == "authenticator" || d.Aspect != authenticator.Setting && !isOutranked {
			names = append(names, d.Name)
		}
	}
	return names
}

// FilesMatch says how the AWS files that a user names stand to those that this run reads.
type FilesMatch int

const (
	// OtherFiles may lead to other credentials.
	OtherFiles FilesMatch = iota
	// AlikeFiles lead to the same credentials.
	AlikeFiles
	// LacksFiles is for a user that names none, and can sign only with this run's. Releases before 0.4.0 wrote such users.
	LacksFiles
)

func (s *syncing) filesOf(origin Origin, block authenticator.Block) FilesMatch {
	return s.MatchFiles(origin.login().Identity, identity.FileVariablesIn(block.Env))
}

// whyUserIsNotOurs is whyNotOurs for the origin's user as the file has it now.
func (s *syncing) whyUserIsNotOurs(origin Origin) string {
	user := origin.body(s.doc, kubeconfig.Users)
	return s.whyNotOurs(origin, user, kubeconfig.BlockOf(user))
}
