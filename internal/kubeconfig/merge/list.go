package merge

import (
	"context"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// Deprecated: use kubeconfig.List.
type List struct {
	kubeconfig.List
	notes *[]string
}

// Deprecated: use kubeconfig.List.
func ListFrom(list kubeconfig.List) List { return List{list, new([]string)} }

func (l List) Edit(ctx context.Context, path string, edit func(*kubeconfig.Document) error) (err error) {
	*l.notes, err = l.List.Edit(ctx, path, edit)
	return err
}

func (l List) Preview(path string, edit func(*kubeconfig.Document) error) (data []byte, err error) {
	data, *l.notes, err = l.List.Preview(path, edit)
	return data, err
}

func (l List) Notes(string) []string { return *l.notes }

func (l List) Redirected(doc *kubeconfig.Document, key kubeconfig.Key, want *yamledit.Node, earlier []string, given func(string) bool) []string {
	return NewWriter(l.List, doc).Redirected(key, want, earlier, given)
}

// Deprecated: use kubeconfig.DocumentOf.
func DocumentOf(config kubeconfig.Config) (*kubeconfig.Document, error) {
	return kubeconfig.DocumentOf(config)
}

func (l List) Shadows(path string, entries *kubeconfig.Document, current string) []string {
	return l.List.Shadows(path, entries.Keys(), current)
}
