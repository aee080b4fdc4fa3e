package merge

import (
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// sameMeaning reports whether a context would reach the same server, or sign in as the same user, with either entry.
// Which CA it trusts is no part of that.
func sameMeaning(section kubeconfig.Section, a, b *yamledit.Node) bool {
	differs := func(key string) bool {
		return (!kubeconfig.IsEmpty(a.Get(key)) || !kubeconfig.IsEmpty(b.Get(key))) && !yamledit.Equal(a.Get(key), b.Get(key))
	}
	if section == kubeconfig.Clusters {
		return SameServer(a, b) && !differs("proxy-url") && !differs("tls-server-name")
	}
	for _, field := range slices.Concat(a.Children(), b.Children()) {
		if key := field.Key(); key != "exec" && key != "extensions" && differs(key) {
			return false
		}
	}
	first, second := readBlock(a), readBlock(b)
	return first.signer == second.signer && first.signedName == second.signedName
}

// SameServer reports whether two cluster entries name one server.
func SameServer(a, b *yamledit.Node) bool {
	first, second := a.Get("server").Text(), b.Get("server").Text()
	return first == second || render.SameEndpoint(first, second)
}

// block is what a merge compares in a user's exec block.
type block struct {
	signer identity.Signer
	// signedName is the cluster that its tokens are for. It is "" if there is no block, or it cannot be parsed.
	signedName string
	// customWords is the script, the wrapper or the program's path that someone chose for it, if any.
	customWords []string
	env         map[string]string
}

func readBlock(user *yamledit.Node) block {
	exec := kubeconfig.ExecOf(user)
	b := block{signer: kubeconfig.SignerOf(exec), env: exec.Variables()}
	if exec == nil || exec.Command == "" {
		return b
	}
	switch parsed, err := authenticator.ParseExec(*exec); {
	case err != nil:
		b.customWords = append([]string{exec.Command}, exec.Args...)
	case len(parsed.Wrapper) > 0 || kubeconfig.IsPath(parsed.Command):
		b.customWords = append(slices.Clip(parsed.Wrapper), parsed.Command)
		fallthrough
	default:
		b.signedName = parsed.SignedName()
	}
	return b
}

// credentialsOf reduces a signer to the credentials and the role that it asks for. Two signers that differ only in how
// they spell a profile, in their rules or in a session's options reduce to the same.
func credentialsOf(s identity.Signer) identity.Signer {
	id := identity.Identity{SSOSession: s.SSOSession, SSOAccount: s.SSOAccount, SSORole: s.SSORole, RoleARN: s.RoleARN}
	if !s.KeysWin() {
		id.Profile, s = s.ActiveProfile(), s.Without(identity.HoldsKeys)
	}
	return identity.NewSigner(id, identity.CLIRules, s.Without(identity.NamesProfile).Env()).Through([]string{s.Wrapper})
}

// losses says what is lost when a cluster or user gives way to another. Each text follows the name of an entry.
func losses(section kubeconfig.Section, before, after *yamledit.Node) (texts []string) {
	var hide secret.Redactor
	if section != kubeconfig.Users {
		if was := before.Get("server").Text(); was != "" && !SameServer(before, after) {
			texts = append(texts, fmt.Sprintf("replaced the server %s with %s", hide.Value("server", was), hide.Value("server", after.Get("server").Text())))
		}
		return texts
	}
	if before.Get("exec") == nil {
		return nil
	}
	was, now := readBlock(before), readBlock(after)
	for name, value := range was.env {
		hide.AddValue(name, value)
	}
	if was.customWords != nil && !slices.Equal(was.customWords, now.customWords) {
		texts = append(texts, fmt.Sprintf("no longer signs in through `%s`", shell.Command(hide.Words(was.customWords)...)))
	}
	if was.signedName != "" && now.signedName != "" && credentialsOf(was.signer) != credentialsOf(now.signer) {
		texts = append(texts, describeChange(was.signer.String(), now.signer.String()))
	}
	return texts
}

// describeChange words a change of signer. Two signers can read alike, as one profile name in two config files does.
func describeChange(was, now string) string {
	if was == now {
		return fmt.Sprintf("still signs with %s, but its env has changed, so that may be another identity", now)
	}
	return fmt.Sprintf("now signs with %s; it used %s", now, was)
}
