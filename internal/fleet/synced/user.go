package synced

import (
	"cmp"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// ExecOptions shape the exec blocks. Where one is not set, each block keeps what it has.
type ExecOptions struct {
	// Command is the path of eksauth.
	Command   string `json:"command,omitempty"`
	AutoLogin *bool  `json:"autoLogin,omitempty"`
	Cache     *bool  `json:"cache,omitempty"`
	// CABundle is a file of CAs that the token program needs in order to reach AWS, and would not find by itself.
	CABundle string `json:"-"`
}

const caBundleVariable = "AWS_CA_BUNDLE"

// identity returns who the origin's user signs as.
func (o Origin) identity() identity.Identity {
	if o.Profile != "" {
		return identity.Identity{Profile: o.Profile}
	}
	return identity.Identity{SSOSession: o.SSOSession, SSOAccount: o.Cluster().Account, SSORole: o.SSORole}
}

// commandForNewUsers returns the path by which sync's other users in doc run eksauth, so that a client with a bare
// PATH can use a new context too. If none has a path, it returns the program's name.
func (o ExecOptions) commandForNewUsers(doc *kubeconfig.Document) string {
	for _, entry := range doc.Entries(kubeconfig.Users) {
		if user := entry.Get("user"); readMarker(user).ClusterARN != "" && kubeconfig.IsPath(user.Get("exec", "command").Text()) {
			if command := kubeconfig.CommandFor(authenticator.EKSAuth, o.Command, kubeconfig.ExecOf(user)); kubeconfig.IsPath(command) {
				return command
			}
		}
	}
	return kubeconfig.CommandFor(authenticator.EKSAuth, o.Command)
}

// userBody returns the user entry to merge.
func (s *syncing) userBody(want Context, startURL string) *yamledit.Node {
	login := authenticator.Login{
		Identity: want.identity(), Authenticator: authenticator.EKSAuth, Rules: identity.CLIRules, Command: s.usualCommand,
	}
	var env []authenticator.EnvVar
	if old := kubeconfig.ExecOf(want.body(s.doc, kubeconfig.Users)); old != nil {
		parsed, _ := authenticator.ParseExec(*old) // A block that cannot be read has no option to keep.
		login.Command, login.Conveniences, env = kubeconfig.CommandFor(authenticator.EKSAuth, s.Command, old), parsed.Conveniences, old.Env
	}
	login.AutoLogin, login.Cache = *cmp.Or(s.AutoLogin, &login.AutoLogin), *cmp.Or(s.Cache, &login.Cache)
	if s.CABundle != "" && !slices.ContainsFunc(env, func(v authenticator.EnvVar) bool { return v.Name == caBundleVariable }) {
		env = append(env, authenticator.EnvVar{Name: caBundleVariable, Value: s.CABundle})
	}
	cluster := want.Cluster()
	exec := login.Exec(authenticator.Target{ClusterName: cluster.Name, Region: cluster.Region, OutpostClusterID: want.OutpostClusterID})
	exec.Env = env
	return yamledit.Encode(kubeconfig.User{Exec: &exec, Extensions: marker{Origin: want.Origin, StartURL: startURL}.extensions()})
}

// userWasEdited reports whether the origin's user asks for another cluster or identity than sync wrote it for. What was
// proved of the origin then says nothing about it.
func (o Origin) userWasEdited(doc *kubeconfig.Document) bool {
	user, cluster := o.body(doc, kubeconfig.Users), o.Cluster()
	block := kubeconfig.BlockOf(user)
	written := authenticator.Login{Identity: o.identity(), Authenticator: authenticator.EKSAuth, Env: block.Env}.
		Block(authenticator.Target{ClusterName: cluster.Name, Region: cluster.Region, OutpostClusterID: block.OutpostClusterID})
	differences := authenticator.Compare(written, block)
	return user != nil && (differences.SomeoneElse() || differences.OtherCluster())
}
