package kubeconfig

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// HoldsCredential reports whether a token, key or password is anywhere in the document, even in a comment. It errs toward
// yes, which is also the answer if a repeated key or a second document hides some of the text.
func (d *Document) HoldsCredential() bool {
	return len(d.Document.Warnings) > 0 || d.Root.Any(isCredential) || slices.ContainsFunc(d.Comments(), secret.InText)
}

func isCredential(n *yamledit.Node) bool {
	switch n.Kind() {
	case yamledit.Map: // The second is an item of env.
		return n.Key() == "auth-provider" || secret.InValue(n.Get("name").Text(), n.Get("value").Text())
	case yamledit.List:
		var words []string
		for _, item := range n.Children() {
			words = append(words, item.Text())
		}
		return secret.InWords(words) || len(words) > 0 && secret.IsName(n.Key())
	}
	return secret.InValue(n.Key(), n.Text())
}

// ShownName returns an entry's name for a message. A dropped quote can make the lines below a name part of it.
func ShownName(name string) string {
	if before, _, runsOn := strings.Cut(name, ": "); runsOn {
		name = before + ": …"
	}
	return new(secret.Redactor).Text(name)
}
