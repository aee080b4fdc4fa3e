package update

import (
	"maps"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// lookupSessionName is the name that the AWS CLI gives the session of --assume-role-arn. A trust policy may ask for it.
const lookupSessionName = "EKSDescribeClusterSession"

// lookupIdentity returns who signs the calls to EKS, for an entry that signs as id.
func (u *updating) lookupIdentity(id identity.Identity) identity.Identity {
	if id.RoleARN != u.LookupRoleARN {
		id = identity.Identity{SSOSession: id.SSOSession, SSOAccount: id.SSOAccount, SSORole: id.SSORole, RoleARN: u.LookupRoleARN}
	}
	id.Profile = u.Login.Profile
	return id
}

func (u *updating) lookupSigner(rules identity.Rules, env map[string]string) identity.Signer {
	return identity.NewSigner(u.lookupIdentity(u.Login.Identity), rules, env)
}

// lookupSignerFor returns who looks a cluster up: this shell's credentials, chosen by the rules of the cluster's entry.
// The entry's own AWS files are read only if the shell's will not do.
func (u *updating) lookupSignerFor(clusterARN string) identity.Signer {
	login := u.loginFor(clusterARN)
	maps.DeleteFunc(login.Env, func(name, _ string) bool {
		return identity.EffectOf(name) != identity.LocatesFiles || !u.needsOtherFiles()
	})
	return u.lookupSigner(login.SigningRules(), login.Env)
}
