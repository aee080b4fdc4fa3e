package merge

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// Signing is what a user entry's exec block says about who signs.
type Signing struct {
	// Invocation holds only Env and Rules unless Understood is set.
	authenticator.Invocation
	Understood bool

	words []string
}

// SigningOf reads a user entry, which may be nil.
func SigningOf(user *yamledit.Node) Signing {
	var exec authenticator.Exec
	_ = user.Get("exec").Decode(&exec) // What does not decode is not understood.
	s := Signing{words: append([]string{exec.Command}, exec.Args...)}
	var err error
	s.Invocation, err = authenticator.ParseExec(exec)
	if s.Understood = err == nil; s.Understood {
		s.Rules = s.SigningRules()
		return s
	}
	s.Env, s.Rules = exec.Variables(), identity.CLIRules
	// Under a shell, or with a flag that we do not know, the verb still tells whose rules apply.
	if !errors.Is(err, authenticator.ErrNotEKS) && slices.Contains(strings.Fields(strings.Join(s.words, " ")), "token") {
		s.Rules = identity.SDKRules
	}
	return s
}

// ActiveProfile returns the profile that the block names, by flag or by variable.
func (s Signing) ActiveProfile() string {
	return cmp.Or(s.Profile, s.Env["AWS_PROFILE"], s.Env["AWS_DEFAULT_PROFILE"])
}

// CredentialEnv returns the block's variables that choose AWS credentials.
func (s Signing) CredentialEnv() map[string]string {
	env := map[string]string{}
	for name, value := range s.Env {
		if choosesCredentials(name) {
			env[name] = value
		}
	}
	return env
}

func choosesCredentials(variable string) bool {
	return authenticator.Login{Env: map[string]string{variable: ""}}.ChoosesCredentials()
}

// equal reports whether both sign as the same identity for the same cluster, in any environment.
func (s Signing) equal(other Signing) bool {
	if !maps.Equal(s.CredentialEnv(), other.CredentialEnv()) {
		return false
	}
	if !s.Understood || !other.Understood {
		return slices.Equal(s.words, other.words)
	}
	return s.Rules == other.Rules && s.SignedName() == other.SignedName() &&
		slices.Equal(s.Wrapper, other.Wrapper) && reflect.DeepEqual(s.Identity, other.Identity)
}

// describe says who signs, or returns "" if that is not known.
func (s Signing) describe() string {
	who := "the default credentials"
	switch {
	case !s.Understood:
		return ""
	case s.SSORole != "":
		who = fmt.Sprintf("the SSO role %s in %s", s.SSORole, s.SSOAccount)
	case s.ActiveProfile() != "":
		who = fmt.Sprintf("profile %q", s.ActiveProfile())
	case len(s.Wrapper) > 0:
		who = "the credentials from " + s.Wrapper[0]
	case s.ChoosesCredentials():
		who = "the credentials in its env"
	}
	if s.RoleARN != "" {
		who += " and role " + s.RoleARN
	}
	return who
}

// customWords returns the script, the wrapper or the program's path that someone chose for the block.
func (s Signing) customWords() []string {
	switch {
	case s.words[0] == "":
		return nil
	case !s.Understood:
		return s.words
	case len(s.Wrapper) > 0 || strings.ContainsAny(s.Command, `/\`):
		return append(slices.Clip(s.Wrapper), s.Command)
	}
	return nil
}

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
	return SigningOf(a).equal(SigningOf(b))
}

// SameServer reports whether two cluster entries name one server.
func SameServer(a, b *yamledit.Node) bool {
	first, second := a.Get("server").Text(), b.Get("server").Text()
	return first == second || render.SameEndpoint(first, second)
}

// replaced says what is lost when a cluster or user gives way to another. Each text follows the name of an entry.
func replaced(section kubeconfig.Section, before, after *yamledit.Node) (texts []string) {
	var hide secret.Redactor
	if section != kubeconfig.Users {
		if was := before.Get("server").Text(); was != "" && !SameServer(before, after) {
			texts = append(texts, fmt.Sprintf("replaced the server %s with %s", hide.Value("server", was), hide.Value("server", after.Get("server").Text())))
		}
		return texts
	}
	was, now := SigningOf(before), SigningOf(after)
	for name, value := range was.Env {
		hide.AddValue(name, value)
	}
	if words := was.customWords(); words != nil && !slices.Equal(words, now.customWords()) {
		texts = append(texts, fmt.Sprintf("no longer signs in through `%s`", shell.Command(hide.Words(words)...)))
	}
	if was, now := was.describe(), now.describe(); was != "" && now != "" && was != now {
		texts = append(texts, fmt.Sprintf("now signs with %s; it used %s", now, was))
	}
	return texts
}
