package probe

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// Opaque reports whether the user entry gets its credentials in a way that doctor cannot follow.
func (s *Subject) Opaque() bool { return !s.Program.Known() || s.Signer.Wrapper != "" }

// HasRoleChain reports whether the exec block assumes more roles than one, which no other command has flags for.
func (s *Subject) HasRoleChain() bool { return len(s.Program.Flattened().AssumeRoles) > 0 }

// Rewritable reports whether update-kubeconfig can write a block that runs the same program as the same identity.
func (s *Subject) Rewritable() bool {
	// It keeps a path to the program, but writes any other name as the program's own.
	keepsCommand := kubeconfig.CommandFor(s.Program.Authenticator, "", s.User.Value.Exec) == s.Program.Command
	return !s.Opaque() && keepsCommand && !s.HasRoleChain() && len(s.Program.Flattened().RoleOptions()) == 0 &&
		!s.Signer.Without(identity.NamesProfile).ChoosesCredentials()
}
