package audit

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// provider is one instance of a Kubernetes provider.
type provider struct {
	urn urn
	// source is the kind of input that it was read from.
	source Input
	// superseded marks an instance that has been replaced, and that the engine has yet to delete.
	protect, superseded bool

	kubeconfig, identifier, context, cluster, namespace, renderTo setting
	serverSideApply, deleteUnreachable                            setting
	// unknownConfig is set if any input is unknown. The engine then previews its resources without asking it.
	unknownConfig bool
	// sources are the resources that its kubeconfig comes from.
	sources []urn
	// isTrusted is set if one of those is a Kubeconfig that takes it to have an identifier.
	isTrusted bool

	// target returns what its kubeconfig selects, or why that cannot be read.
	target func() (target, *doubt)
}

// target is where a provider puts its objects.
type target struct {
	render.Destination
	contextNamespace string
	user             kubeconfig.User
}

// doubt is why something cannot be told, and what to do about that.
type doubt struct{ cause, fix string }

const compareByHand = "check for yourself whether the old and the new kubeconfig reach the same cluster"

func newProvider(r *resource, source Input) *provider {
	p := &provider{urn: r.URN, source: source, protect: r.Protect, superseded: r.Delete, unknownConfig: holdsUnknown(r.Inputs)}
	p.target = sync.OnceValues(p.readTarget)
	for key, value := range members(r.Inputs) {
		p.set(key, value)
	}
	p.sources = dependenciesOf(member(r.PropertyDependencies, "kubeconfig"))
	return p
}

func (p *provider) set(input string, value jsontext.Value) {
	if judged := map[string]*setting{
		"kubeconfig": &p.kubeconfig, "clusterIdentifier": &p.identifier, "context": &p.context, "cluster": &p.cluster,
		"namespace": &p.namespace, "renderYamlToDirectory": &p.renderTo,
		"enableServerSideApply": &p.serverSideApply, "deleteUnreachable": &p.deleteUnreachable,
	}[input]; judged != nil {
		*judged = settingOf(value)
	}
}

func (p *provider) readTarget() (t target, why *doubt) {
	if why := p.unreadable(); why != nil {
		return t, why
	}
	// A fault elsewhere in the kubeconfig says nothing of which cluster it is for.
	selected, err := p.selection()
	if err != nil && selected.Cluster.Value.Server == "" {
		return t, &doubt{"a kubeconfig does not load, or does not say which cluster to use", compareByHand}
	}
	t.Entry, t.contextNamespace, t.user = selected.Cluster.Value, selected.Context.Value.Namespace, selected.User.Value
	t.SignedName = authenticator.ReadBlock(t.user.Exec).SignedName()
	return t, nil
}

// defaultNamespace returns where the provider puts an object that names no namespace, or unknownValue.
func (p *provider) defaultNamespace() string {
	if p == nil || !p.namespace.readable() {
		return unknownValue
	}
	if p.namespace.given() {
		return p.namespace.text
	}
	// A Kubeconfig resource never sets a namespace.
	fromKubeconfig := len(p.sources) > 0 && !slices.ContainsFunc(p.sources, func(source urn) bool { return source.kind() != kubeconfigType })
	if t, why := p.target(); why == nil || fromKubeconfig {
		return cmp.Or(t.contextNamespace, "default")
	}
	return unknownValue
}

// onlyRenders reports whether the provider writes YAML files, and reaches no cluster.
func (p *provider) onlyRenders() bool { return p != nil && p.renderTo.given() }

func (p *provider) hidden() bool { return p.kubeconfig.hidden || p.context.hidden || p.cluster.hidden }

func (p *provider) readsFile() bool {
	return !p.kubeconfig.given() || p.kubeconfig.readable() && isPath(p.kubeconfig.text)
}

// unreadable says why the input does not hold the provider's kubeconfig, or returns nil.
func (p *provider) unreadable() *doubt {
	switch {
	case p.hidden() && p.source == Export:
		return &doubt{"a kubeconfig is a secret, and hidden", "add --show-secrets to the export"}
	case p.hidden():
		return &doubt{"a kubeconfig is a secret, which a preview never shows", compareByHand}
	case p.kubeconfig.unknown || p.context.unknown || p.cluster.unknown:
		return &doubt{"the new kubeconfig is unknown until the update runs", applyUnknownFirst}
	case p.readsFile():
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
	file, errLoad := kubeconfig.Load("", []byte(p.kubeconfig.text))
	if cluster := p.cluster.text; cluster != "" && file.Document != nil {
		for _, context := range file.Document.Entries(kubeconfig.Contexts) {
			context.Ensure("context", yamledit.Map).Set("cluster", yamledit.NewString(cluster))
		}
	}
	selected, err := kubeconfig.List{file}.Resolve(p.context.text)
	if errors.Is(err, kubeconfig.ErrNoContext) {
		err = problem.New("it lacks the context that the provider uses", "check its current-context, and the provider's context")
	}
	return selected, cmp.Or(errLoad, err)
}
