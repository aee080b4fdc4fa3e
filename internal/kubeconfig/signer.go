package kubeconfig

import (
	"errors"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// ExecOf returns the exec block in a user entry's body, as far as it can be read, or nil if there is none.
func ExecOf(user *yamledit.Node) (exec *authenticator.Exec) {
	_ = user.Get("exec").Decode(&exec) // A field of the wrong type is a fault of the file, and is reported as one.
	return exec
}

// SignerOf returns who an exec block signs as. For a block that cannot be parsed, such as a script, that is its whole
// command line. No block at all gives the default credentials by the AWS CLI's rules, which is what a new entry gets.
func SignerOf(exec *authenticator.Exec) identity.Signer {
	if exec == nil {
		return identity.Signer{Rules: identity.CLIRules}
	}
	parsed, err := authenticator.ParseExec(*exec)
	if err == nil {
		return parsed.Signer()
	}
	words, rules := append([]string{exec.Command}, exec.Args...), identity.CLIRules
	// Under a shell, or with a flag that we do not know, the verb still tells whose rules apply.
	if !errors.Is(err, authenticator.ErrNotEKS) && slices.Contains(strings.Fields(strings.Join(words, " ")), "token") {
		rules = identity.SDKRules
	}
	return identity.NewSigner(identity.Identity{}, rules, exec.Variables()).Through(words)
}
