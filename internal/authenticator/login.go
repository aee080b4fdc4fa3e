// Package authenticator knows the programs that sign EKS tokens. It writes the exec blocks that run them, and reads
// the ones that any tool wrote. It is pure: it reads no file, no environment and no network.
package authenticator

import (
	"cmp"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// Target says which cluster tokens are for.
type Target struct {
	// ClusterName is a name or a cluster ARN.
	ClusterName      string `json:"clusterName"`
	Region           string `json:"region"`
	OutpostClusterID string `json:"outpostClusterId"`
}

// Name returns the cluster's name, whether it was given as a name or as an ARN.
func (t Target) Name() string {
	if ref, err := awsname.ParseClusterRef(t.ClusterName); err == nil {
		return ref.Name
	}
	return t.ClusterName
}

// SignedName returns what a token must be signed for: the name, or the id of a local Outposts cluster.
func (t Target) SignedName() string {
	return cmp.Or(t.OutpostClusterID, t.Name())
}

// Conveniences are options for a person's own machine, which have no say in who signs.
type Conveniences struct {
	// Cache keeps the credentials that a credential_process gives until they expire.
	Cache bool `option:"cache"`
	// NoCache keeps the cache of sessions from being read or written.
	NoCache bool `option:"noCache"`
	// AutoLogin opens the browser when the SSO login has ended.
	AutoLogin bool `option:"autoLogin"`
}

// Login says which program an exec block runs, and as whom. With a Target it is all that goes into the block.
type Login struct {
	identity.Identity
	Conveniences
	Authenticator   Authenticator     `json:"authenticator"`
	Command         string            `json:"command"`
	Wrapper         []string          `json:"wrapper"`
	Env             map[string]string `json:"env"`
	ExecAPIVersion  string            `json:"execApiVersion"`
	InteractiveMode string            `json:"interactiveMode"`
	// Rules chooses between the two spellings of our own program. The peers have rules of their own: see SigningRules.
	Rules identity.Rules
}

// SigningRules returns the rules by which the exec block's program picks its credentials.
func (l Login) SigningRules() identity.Rules {
	if p := l.Authenticator.row(); !p.ours {
		return p.rules
	}
	return l.Rules
}

// Signer returns who the exec block signs as.
func (l Login) Signer() identity.Signer {
	return identity.NewSigner(l.Identity, l.SigningRules(), l.Env).Through(l.Wrapper)
}
