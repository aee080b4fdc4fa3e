package synced

import (
	"cmp"
	"maps"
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
}

// Or returns the options, with others in the place of those that are not set.
func (o ExecOptions) Or(others ExecOptions) ExecOptions {
	return ExecOptions{cmp.Or(o.Command, others.Command), cmp.Or(o.AutoLogin, others.AutoLogin), cmp.Or(o.Cache, others.Cache)}
}

const caBundleVariable = "AWS_CA_BUNDLE"

// login returns who the origin's user signs as, and by which program.
func (o Origin) login() authenticator.Login {
	id := identity.Identity{Profile: o.Profile}
	if o.Profile == "" {
		id = identity.Identity{SSOSession: o.SSOSession, SSOAccount: o.Cluster().Account, SSORole: o.SSORole}
	}
	return authenticator.Login{Identity: id, Authenticator: authenticator.EKSAuth}
}

func (o Origin) target(outpostClusterID string) authenticator.Target {
	cluster := o.Cluster()
	return authenticator.Target{ClusterName: cluster.Name, Region: cluster.Region, OutpostClusterID: outpostClusterID}
}

// commandForNewUsers returns the path by which sync's other users in doc run eksauth, so that a client with a bare
// PATH can use a new context too. If none has a path, it returns the remembered command, or else the program's name.
func (s Sync) commandForNewUsers(doc *kubeconfig.Document) string {
	for _, entry := range doc.Entries(kubeconfig.Users) {
		if user := entry.Get("user"); readMarker(user).ClusterARN != "" && kubeconfig.IsPath(user.Get("exec", "command").Text()) {
			if command := kubeconfig.CommandFor(authenticator.EKSAuth, s.Given.Command, kubeconfig.ExecOf(user)); kubeconfig.IsPath(command) {
				return command
			}
		}
	}
	return kubeconfig.CommandFor(authenticator.EKSAuth, s.ForNewUsers.Command)
}

// userBody returns the user entry to merge. All that a person added to the old one's exec block is in it.
func (s *syncing) userBody(want Context, startURL string, old *authenticator.Exec, block authenticator.Block) *yamledit.Node {
	login, options := want.login(), s.ForNewUsers
	login.Command = s.usualCommand
	if old != nil {
		options = s.Given
		login.Command, login.Conveniences = kubeconfig.CommandFor(authenticator.EKSAuth, options.Command, old), block.Conveniences
		if old.APIVersion == authenticator.ExecV1 {
			login.ExecAPIVersion, login.InteractiveMode = old.APIVersion, old.InteractiveMode
		}
	}
	login.AutoLogin, login.Cache = *cmp.Or(options.AutoLogin, &login.AutoLogin), *cmp.Or(options.Cache, &login.Cache)

	exec := login.Exec(want.target(want.OutpostClusterID))
	exec.Args = append(exec.Args, flagsWithNoOption(block)...)
	if old != nil {
		exec.Env = old.Env
	}
	needed := map[string]string{}
	if old == nil || s.filesOf(want.Origin, block) == LacksFiles {
		maps.Copy(needed, s.AWSFiles)
	}
	if _, hasBundle := block.Env[caBundleVariable]; s.CABundle != "" && !hasBundle {
		needed[caBundleVariable] = s.CABundle
	}
	for _, name := range slices.Sorted(maps.Keys(needed)) {
		exec.Env = append(exec.Env, authenticator.EnvVar{Name: name, Value: needed[name]})
	}
	return yamledit.Encode(kubeconfig.User{Exec: &exec, Extensions: marker{Origin: want.Origin, StartURL: startURL}.extensions()})
}

// flagsWithNoOption returns the words of the flags that a Login cannot hold, such as --debug.
func flagsWithNoOption(block authenticator.Block) (words []string) {
	for _, use := range block.Flags {
		switch {
		case use.Option != "":
		case use.Switch:
			words = append(words, block.Words[use.At])
		default:
			words = append(words, use.Name()+"="+use.Value)
		}
	}
	return words
}
