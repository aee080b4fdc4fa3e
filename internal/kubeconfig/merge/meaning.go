package merge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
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
	differences := authenticator.Compare(kubeconfig.BlockOf(a), kubeconfig.BlockOf(b))
	return differences.SameSigner() && !differences.Has(authenticator.Cluster)
}

// SameServer reports whether two cluster entries name one server.
func SameServer(a, b *yamledit.Node) bool {
	first, second := a.Get("server").Text(), b.Get("server").Text()
	return first == second || render.SameEndpoint(first, second)
}

// customWords returns the script, the wrapper or the program's path that someone chose for a block, if any.
func customWords(block authenticator.Block) []string {
	if block.Known() && (len(block.Wrapper) > 0 || kubeconfig.IsPath(block.Command)) {
		return append(slices.Clip(block.Wrapper), block.Command)
	}
	return block.Wrapper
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
	if before.Get("exec", "command").Text() == "" {
		return nil
	}
	was, now := kubeconfig.BlockOf(before), kubeconfig.BlockOf(after)
	for name, value := range was.Env {
		hide.AddValue(name, value)
	}
	if words := customWords(was); len(words) > 0 && !slices.Equal(words, customWords(now)) {
		// Any of its arguments may be a password. They are in the copy that kubeconfig.Rewrite keeps.
		texts = append(texts, fmt.Sprintf("no longer signs in through `%s`", shell.Command(hide.Text(words[0]))))
	}
	if !was.Known() || !now.Known() {
		return texts
	}
	differences := authenticator.Compare(was, now)
	if differences.SomeoneElse() {
		texts = append(texts, describeChange(was.Signer().String(), now.Signer().String()))
	}
	if flags := droppedFlags(differences); len(flags) > 0 {
		texts = append(texts, "no longer has "+strings.Join(flags, ", "))
	}
	return texts
}

// droppedFlags names the flags that a block loses beside those that say who signs. It leaves out the two that every
// writer keeps until it is told to drop them.
func droppedFlags(differences authenticator.Differences) (names []string) {
	for _, d := range differences.Dropped().In(authenticator.Session, authenticator.Setting) {
		if strings.HasPrefix(d.Name, "-") && d.Option != "cache" && d.Option != "autoLogin" {
			names = append(names, d.Name)
		}
	}
	return names
}

// describeChange words a change of signer. Two signers can read alike, as one profile name in two config files does.
func describeChange(was, now string) string {
	if was == now {
		return fmt.Sprintf("still signs with %s, but its env has changed, so that may be another identity", now)
	}
	return fmt.Sprintf("now signs with %s; it used %s", now, was)
}
