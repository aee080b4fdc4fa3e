package probe

import (
	"cmp"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// Program is what an exec block asks of its token program. The zero value is a block that cannot be read, such as a script.
type Program struct{ authenticator.Invocation }

// ReadProgram reads an exec block's words, and runs nothing.
func ReadProgram(block authenticator.Exec) Program {
	invocation, _ := authenticator.ParseExec(block) // It is the zero value after an error.
	return Program{invocation}
}

// Known reports whether the block could be read.
func (p Program) Known() bool { return p.Authenticator != "" }

// Opaque reports whether the block gets its credentials in a way that doctor cannot follow.
func (p Program) Opaque() bool { return !p.Known() || len(p.Wrapper) > 0 }

// BlockRegion returns the region in the block's flags or env, or "".
func (p Program) BlockRegion() string { return cmp.Or(p.Region, p.EnvRegion()) }

// Rewritable reports whether update-kubeconfig can write a block that runs the same program as the same identity.
func (p Program) Rewritable() bool {
	// It keeps a path to the program, but writes any other name as the program's own.
	keepsCommand := kubeconfig.CommandFor(p.Authenticator, "", &authenticator.Exec{Command: p.Command}) == p.Command
	return p.Known() && keepsCommand && len(p.RoleOptions()) == 0 &&
		!p.Signer().Without(identity.NamesProfile).ChoosesCredentials()
}
