package authenticator

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// Block is any exec block, read as far as it can be. It carries every option that the block has, and Compare lists how
// two differ.
//
// A block that cannot be parsed, such as a script, has no Authenticator, and its whole command line is its Wrapper.
type Block struct {
	Invocation
	// Fault is why the block cannot be parsed, as ParseExec gives it.
	Fault error
}

// ReadBlock reads an exec block, and runs nothing. No block at all reads as the default credentials by the AWS CLI's
// rules, which is what a new entry gets.
func ReadBlock(exec *Exec) Block {
	var b Block
	if exec == nil {
		return b
	}
	inv, err := ParseExec(*exec)
	if err == nil {
		return Block{Invocation: inv}
	}
	b.Fault, b.Wrapper, b.Env = err, append([]string{exec.Command}, exec.Args...), exec.Variables()
	b.ExecAPIVersion, b.InteractiveMode = exec.APIVersion, exec.InteractiveMode
	// Under a shell, or with a flag that we do not know, the verb still tells whose rules apply.
	if !errors.Is(err, ErrNotEKS) && slices.Contains(strings.Fields(strings.Join(b.Wrapper, " ")), "token") {
		b.Rules = identity.SDKRules
	}
	return b
}

// Block returns the block that Exec writes, as ReadBlock would find it in a file.
func (l Login) Block(target Target) Block { return ReadBlock(new(l.Exec(target))) }

// Known reports whether there is a block, and it could be parsed.
func (b Block) Known() bool { return b.Authenticator != "" }

// SigningRules returns the rules by which the block's program picks its credentials.
func (b Block) SigningRules() identity.Rules {
	if !b.Known() {
		return b.Rules
	}
	return b.Login.SigningRules()
}

// Signer returns who the block signs as.
func (b Block) Signer() identity.Signer {
	signer := b.Login.Signer()
	signer.Rules = b.SigningRules()
	return signer
}

// SigningRegion returns the region that the block itself makes its program sign for, or "" if that is left to each
// machine. The cluster may be elsewhere: kubeconfig.Selection.Region says where.
func (inv Invocation) SigningRegion() string {
	var inARN string
	if inv.Authenticator.IsOurs() { // The other programs do not read an ARN.
		inARN = awsname.ClusterRegion(inv.ClusterName)
	}
	return cmp.Or(inv.Region, inARN, inv.EnvRegion())
}
