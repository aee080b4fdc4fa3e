package kubeconfig

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// ExecOf returns the exec block in a user entry's body, as far as it can be read, or nil if there is none.
func ExecOf(user *yamledit.Node) (exec *authenticator.Exec) {
	_ = user.Get("exec").Decode(&exec) // A field of the wrong type is a fault of the file, and is reported as one.
	return exec
}

// BlockOf reads the exec block in a user entry's body, which may be nil.
func BlockOf(user *yamledit.Node) authenticator.Block { return authenticator.ReadBlock(ExecOf(user)) }
