package audit

import (
	"cmp"
	"errors"
	"strings"
	"sync"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// provider is one instance of a Kubernetes provider.
type provider struct {
	*resource
	// cluster returns the entry that it uses, or why that cannot be read.
	cluster func() (kubeconfig.Cluster, *doubt)
}

// doubt is why something cannot be told, and what to do about that.
type doubt struct{ cause, fix string }

const compareByHand = "compare the two clusters' addresses and CAs yourself"

func newProvider(r *resource) *provider {
	p := &provider{resource: r}
	p.cluster = sync.OnceValues(func() (kubeconfig.Cluster, *doubt) {
		if why := p.unreadable(); why != nil {
			return kubeconfig.Cluster{}, why
		}
		// A fault elsewhere in the kubeconfig says nothing of which cluster it is for.
		selected, err := p.selection()
		if err != nil && selected.Cluster.Value.Server == "" {
			return kubeconfig.Cluster{}, &doubt{"a kubeconfig does not load, or does not say which cluster to use", compareByHand}
		}
		return selected.Cluster.Value, nil
	})
	return p
}

// onlyRenders reports whether the provider writes YAML files, and reaches no cluster.
func (p *provider) onlyRenders() bool { return p != nil && p.Inputs.RenderYamlToDirectory.given() }

func (p *provider) hidden() bool {
	return p.Inputs.Kubeconfig.hidden || p.Inputs.Context.hidden || p.Inputs.Cluster.hidden
}

// unreadable says why the input does not hold the provider's kubeconfig, or returns nil.
func (p *provider) unreadable() *doubt {
	switch in := p.Inputs; {
	case p.hidden():
		return &doubt{"a kubeconfig is a secret, and hidden", "add --show-secrets; if Pulumi still hides it, " + compareByHand}
	case in.Kubeconfig.unknown || in.Context.unknown || in.Cluster.unknown:
		return &doubt{"the new kubeconfig is unknown until the update runs", "apply what it is made from with `pulumi up --target`, and preview again"}
	case !in.Kubeconfig.given() || isPath(in.Kubeconfig.text):
		return &doubt{"a provider takes its kubeconfig from a file on the machine, which audit does not read", compareByHand}
	}
	return nil
}

// isPath tells the two things apart that the provider takes as its kubeconfig: a file's name, and a file's text.
func isPath(text string) bool {
	text = strings.TrimSpace(text)
	return !strings.ContainsAny(text, "\n{\"") && !strings.Contains(text, ": ")
}

// selection reads the kubeconfig as the provider does. It is filled as far as it can be, even with an error.
func (p *provider) selection() (kubeconfig.Selection, error) {
	file, errLoad := kubeconfig.Load("", []byte(p.Inputs.Kubeconfig.text))
	if cluster := p.Inputs.Cluster.text; cluster != "" {
		for i := range file.Config.Contexts {
			file.Config.Contexts[i].Context.Cluster = cluster
		}
	}
	selected, err := kubeconfig.List{file}.Resolve(p.Inputs.Context.text)
	if errors.Is(err, kubeconfig.ErrNoContext) {
		err = problem.New("it lacks the context that the provider uses", "check its current-context, and the provider's context")
	}
	return selected, cmp.Or(errLoad, err)
}
