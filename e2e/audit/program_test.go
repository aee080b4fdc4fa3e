package audit_test

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// form is a way to declare an object.
type form string

const (
	absent      form = ""
	plain       form = "a plain resource"
	autoNamed   form = "an auto-named resource"
	configGroup form = "a ConfigGroup"
	helmChart   form = "a Chart"
	helmRelease form = "a Helm release"
)

const releaseType = "kubernetes:helm.sh/v3:Release"

// app describes a part of a program that declares one object.
type app struct {
	// id is the object's label and, unless it is auto-named, its name. It is in the name of each of the app's resources.
	id   string
	form form
	// kind is a ConfigMap if it is left out.
	kind kind
	// suffix ends the resource's Pulumi name.
	suffix  string
	inside  bool
	aliased bool
	// keepsPrefix gives a Chart's or a ConfigGroup's objects the Pulumi names that they had without the suffix.
	keepsPrefix bool
	// namedByChart names the object after its Chart, whose name input is then left out.
	namedByChart bool
	// provider is an index into the program's providers.
	provider                   int
	namespace, value, revision string
	unknownValue, retained     bool
	// replacedOnChange replaces the resource at any change, which creates the new one first.
	replacedOnChange bool
	// adoptableIn is the namespace of a release, named as the app, that may adopt the object. keptByHelm stops Helm's
	// upgrade from deleting it.
	adoptableIn string
	keptByHelm  bool
	// patched adds a Patch of the object.
	patched bool
	beside  neighbour
	// custom, if set, declares the app in place of its form.
	custom func(ctx *pulumi.Context, name string, through pulumi.ResourceOption) error
}

// neighbour is a second resource of an app. It is declared first, and the object depends on it.
type neighbour struct {
	is neighbourRole
	// suffix ends its Pulumi name, and typo its Kubernetes name.
	suffix, typo      string
	aliased, retained bool
}

type neighbourRole int

const (
	noNeighbour neighbourRole = iota
	// itsNamespace is a Namespace, and itsCRD the CRD of a group, that are named as the app.
	itsNamespace
	itsCRD
	// fullRelease is the resource of the form helmRelease, and emptyRelease the same with the object turned off.
	fullRelease
	emptyRelease
)

// objectKind gives an app with a CRD of its own the kind that this defines.
func (a app) objectKind() kind {
	if a.kind == crdKind {
		return kind(a.id + ".example.com/v1:Note")
	}
	return cmp.Or(a.kind, configMapKind)
}

func (a app) token() string {
	return cmp.Or(map[form]string{
		configGroup: "kubernetes:yaml/v2:ConfigGroup", helmChart: "kubernetes:helm.sh/v4:Chart", helmRelease: releaseType,
	}[a.form], a.objectKind().token())
}

func aliasOf(token, name string) pulumi.ResourceOption {
	return pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN("urn:pulumi:dev::shop::" + token + "::" + name)}})
}

func (a app) declare(ctx *pulumi.Context, provider pulumi.ProviderResource) error {
	through := pulumi.Composite()
	if provider != nil {
		through = pulumi.Provider(provider)
	}
	if a.custom != nil {
		return a.custom(ctx, a.id, through)
	}
	neighbour, err := a.declareNeighbour(ctx, through)
	if err != nil {
		return err
	}
	options := []pulumi.ResourceOption{through, pulumi.RetainOnDelete(a.retained), pulumi.DependsOn(neighbour)}
	if a.inside {
		var parent pulumi.ResourceState
		if err := ctx.RegisterComponentResource("shop:index:Service", "service-"+a.id, &parent); err != nil {
			return err
		}
		options = append(options, pulumi.Parent(&parent))
	}
	if a.aliased {
		options = append(options, aliasOf(a.token(), a.id))
	}
	if a.replacedOnChange {
		options = append(options, pulumi.ReplaceOnChanges([]string{"*"}))
	}
	object, err := a.declareObject(ctx, options)
	if err != nil || !a.patched {
		return err
	}
	metadata := withoutEmpty(map[string]string{"namespace": a.namespace, "name": a.id})
	metadata["annotations"] = pulumi.ToStringMap(map[string]string{"patched": "true", "pulumi.com/skipAwait": "true"})
	return ctx.RegisterResource(a.objectKind().token()+"Patch", a.id+"-patch", a.objectKind().stub(metadata), new(pulumi.CustomResourceState), through, pulumi.DependsOn(object))
}

func (a app) declareNeighbour(ctx *pulumi.Context, through pulumi.ResourceOption) ([]pulumi.Resource, error) {
	n, labels := a.beside, map[string]any{"app": a.id}
	var token string
	var inputs pulumi.Map
	switch n.is {
	case noNeighbour:
		return nil, nil
	case itsNamespace:
		token, inputs = namespaceKind.token(), namespaceKind.stub(pulumi.ToMap(map[string]any{"name": a.id + n.typo, "labels": labels}))
	case itsCRD:
		token, inputs = crdKind.token(), pulumi.ToMap(definitionOf(a.id+n.typo+".example.com", labels))
	case fullRelease:
		metadata := app{id: a.id, form: helmRelease}.metadata()
		token, inputs = releaseType, a.helmInputs(pulumi.Map{"object": a.objectKind().object(metadata, text(ctx, "first", false))})
	case emptyRelease:
		token, inputs = releaseType, a.helmInputs(pulumi.Map{"object": pulumi.Bool(false)}) // With no values, Helm would reuse the old ones.
	}
	options := []pulumi.ResourceOption{through, pulumi.RetainOnDelete(n.retained)}
	if n.aliased {
		options = append(options, aliasOf(token, a.id))
	}
	var declared pulumi.CustomResourceState
	return []pulumi.Resource{&declared}, ctx.RegisterResource(token, a.id+n.suffix, inputs, &declared, options...)
}

func (a app) helmInputs(values pulumi.Map) pulumi.Map {
	inputs := withoutEmpty(map[string]string{"namespace": a.namespace, "chart": chart})
	inputs["values"], inputs["skipAwait"] = values, pulumi.Bool(true)
	if !a.namedByChart {
		inputs["name"] = pulumi.String(a.id)
	}
	return inputs
}

func (a app) metadata() pulumi.Map {
	// The cluster has no nodes, so nothing would ever become ready.
	labels, annotations := map[string]string{"app": a.id, "revision": cmp.Or(a.revision, "first")}, map[string]string{"pulumi.com/skipAwait": "true"}
	if a.adoptableIn != "" {
		labels["app.kubernetes.io/managed-by"] = "Helm"
		annotations["meta.helm.sh/release-name"], annotations["meta.helm.sh/release-namespace"] = a.id, a.adoptableIn
	}
	if a.keptByHelm {
		annotations["helm.sh/resource-policy"] = "keep"
	}
	metadata := pulumi.Map{"labels": pulumi.ToStringMap(labels), "annotations": pulumi.ToStringMap(annotations)}
	if a.form != autoNamed && !a.namedByChart {
		metadata["name"] = pulumi.String(a.id)
	}
	if a.namespace != "" && a.form != helmChart && a.form != helmRelease {
		metadata["namespace"] = pulumi.String(a.namespace)
	}
	return metadata
}

func (a app) declareObject(ctx *pulumi.Context, options []pulumi.ResourceOption) ([]pulumi.Resource, error) {
	name, object := a.id+a.suffix, a.objectKind().object(a.metadata(), text(ctx, cmp.Or(a.value, "first"), a.unknownValue))
	prefixed := func(inputs pulumi.Map) pulumi.Map {
		if a.keepsPrefix {
			inputs["resourcePrefix"] = pulumi.String(a.id)
		}
		return inputs
	}
	custom, component := new(pulumi.CustomResourceState), new(pulumi.ResourceState)
	switch a.form {
	case absent:
		return nil, nil
	case plain, autoNamed:
		return []pulumi.Resource{custom}, ctx.RegisterResource(a.token(), name, object, custom, options...)
	case helmRelease:
		return []pulumi.Resource{custom}, ctx.RegisterResource(a.token(), name, a.helmInputs(pulumi.Map{"object": object}), custom, options...)
	case helmChart:
		// The provider notices an unknown only near the top of the values. It renders the chart without a deeper one.
		values := pulumi.Map{"object": object, "unused": text(ctx, "", a.unknownValue)}
		return []pulumi.Resource{component}, ctx.RegisterRemoteComponentResource(a.token(), name, prefixed(a.helmInputs(values)), component, options...)
	case configGroup:
		manifest := object.ToMapOutput().ApplyT(func(object map[string]any) (string, error) {
			text, err := json.Marshal(object)
			return string(text), err
		})
		return []pulumi.Resource{component}, ctx.RegisterRemoteComponentResource(a.token(), name, prefixed(pulumi.Map{"yaml": manifest}), component, options...)
	}
	return nil, fmt.Errorf("no such form: %s", a.form)
}

// program is a whole Pulumi program. A provider with no name is the default one.
type program struct {
	providers []provider
	apps      []app
}

func (p *program) run(ctx *pulumi.Context) (err error) {
	declared := make([]pulumi.ProviderResource, len(p.providers))
	for i, spec := range p.providers {
		if spec.name == "" {
			continue
		}
		if declared[i], err = spec.declare(ctx); err != nil {
			return err
		}
	}
	for _, a := range p.apps {
		if err := a.declare(ctx, declared[a.provider]); err != nil {
			return err
		}
	}
	return nil
}
