package audit_test

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

// route is a way to reach a cluster. Each gives another cluster entry.
type route string

const (
	direct         route = ""
	withBundle     route = "a CA bundle"
	throughTunnel  route = "a tunnel"
	throughGateway route = "a gateway"
	toLily         route = "another cluster"
)

// provider describes a Kubernetes provider. One with no name is the stack's default provider.
type provider struct {
	name, aliasOf string
	route         route
	// identifier is "" for none, "ours" for the one made from the endpoint, or else the identifier itself.
	identifier                  string
	namespace, contextNamespace string
	assumesRole                 bool
	// unknown and secret say what a preview shows of the kubeconfig.
	unknown, secret bool
	renderTo        string
	protected       bool
	// kubeconfig, if set, is used as it is.
	kubeconfig string
}

func (p provider) cluster() *rig.Cluster {
	if p.route == toLily {
		return lily
	}
	return orchid
}

func (p provider) settings() render.Settings {
	var s render.Settings
	s.ClusterName, s.Region, s.Authenticator = p.cluster().Name, "eu-west-1", authenticator.EKSAuth
	s.Endpoint, s.CertificateAuthorityData = p.cluster().Endpoint, p.cluster().CA.Base64()
	switch p.route {
	case withBundle:
		s.CertificateAuthorityData = orchid.CA.PEM + lily.CA.PEM
	case throughTunnel:
		s.ConnectVia = orchid.Alias
	case throughGateway:
		s.Endpoint, s.CertificateAuthorityData = gateway.endpoint, gateway.ca
	}
	if p.assumesRole {
		s.RoleARN = role
	}
	return s
}

// handWritten returns the kubeconfig for a provider that cannot take it from a Kubeconfig resource.
func (p provider) handWritten() string {
	config := p.settings().Config()
	config.Contexts[0].Context.Namespace = p.contextNamespace
	text, _ := json.Marshal(config) // It holds only text.
	return string(text)
}

// configure makes this the default provider of a stack.
func (p provider) configure(stack *rig.Stack) {
	stack.SetConfig("kubernetes:kubeconfig="+p.handWritten(), "kubernetes:namespace="+p.namespace)
}

// text is a string that a preview may not know.
func text(ctx *pulumi.Context, value string, unknown bool) pulumi.StringOutput {
	if unknown && ctx.DryRun() {
		return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
	}
	return pulumi.String(value).ToStringOutput()
}

// withoutEmpty makes inputs of the values that are not "".
func withoutEmpty(values map[string]string) pulumi.Map {
	inputs := pulumi.Map{}
	for key, value := range values {
		if value != "" {
			inputs[key] = pulumi.String(value)
		}
	}
	return inputs
}

func (p provider) declare(ctx *pulumi.Context) (pulumi.ProviderResource, error) {
	s := p.settings()
	var kubeconfig struct {
		pulumi.CustomResourceState
		Kubeconfig        pulumi.StringOutput `pulumi:"kubeconfig"`
		ClusterIdentifier pulumi.StringOutput `pulumi:"clusterIdentifier"`
	}
	inputs := withoutEmpty(map[string]string{
		"clusterName": s.ClusterName, "region": s.Region, "authenticator": "eksauth", "endpoint": s.Endpoint,
		"certificateAuthorityData": s.CertificateAuthorityData, "connectVia": s.ConnectVia, "roleArn": s.RoleARN,
	})
	if p.unknown {
		inputs["roleArn"] = text(ctx, role, true)
	}
	if err := ctx.RegisterResource("eksauth:index:Kubeconfig", p.name, inputs, &kubeconfig, pulumi.Version(version.String())); err != nil {
		return nil, err
	}

	inputs = withoutEmpty(map[string]string{"namespace": p.namespace, "clusterIdentifier": p.identifier, "renderYamlToDirectory": p.renderTo})
	inputs["kubeconfig"] = kubeconfig.Kubeconfig
	if p.contextNamespace != "" {
		inputs["kubeconfig"] = text(ctx, p.handWritten(), p.unknown)
	}
	if p.kubeconfig != "" {
		inputs["kubeconfig"] = pulumi.String(p.kubeconfig)
	}
	if p.secret {
		inputs["kubeconfig"] = pulumi.ToSecret(inputs["kubeconfig"])
	}
	if p.renderTo != "" {
		delete(inputs, "kubeconfig") // The provider refuses the two together.
	}
	if p.identifier == "ours" {
		inputs["clusterIdentifier"] = kubeconfig.ClusterIdentifier
	}
	options := []pulumi.ResourceOption{pulumi.Protect(p.protected)}
	if p.aliasOf != "" {
		options = append(options, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(p.aliasOf)}}))
	}
	var declared pulumi.ProviderResourceState
	return &declared, ctx.RegisterResource("pulumi:providers:kubernetes", p.name, inputs, &declared, options...)
}

// form is a way to declare a ConfigMap.
type form string

const (
	absent      form = ""
	plain       form = "a plain resource"
	autoNamed   form = "an auto-named resource"
	configGroup form = "a ConfigGroup"
	helmChart   form = "a Chart"
	helmRelease form = "a Helm release"
)

var types = map[form]string{
	plain: "kubernetes:core/v1:ConfigMap", autoNamed: "kubernetes:core/v1:ConfigMap", configGroup: "kubernetes:yaml/v2:ConfigGroup",
	helmChart: "kubernetes:helm.sh/v4:Chart", helmRelease: "kubernetes:helm.sh/v3:Release",
}

// app describes a part of a program that declares one ConfigMap.
type app struct {
	// id is the ConfigMap's label and, unless it is auto-named, its name. It is in the name of each of the app's resources.
	id   string
	form form
	// suffix ends the resource's Pulumi name.
	suffix  string
	inside  bool
	aliased bool
	// keepsPrefix gives a Chart's objects the Pulumi names that they had without the suffix.
	keepsPrefix bool
	// provider is an index into the program's providers.
	provider                   int
	namespace, value, revision string
	unknownValue, retained     bool
	// replacedOnChange replaces the resource at any change, which creates the new one first.
	replacedOnChange bool
	// custom, if set, declares the app in place of its form.
	custom func(ctx *pulumi.Context, name string, through pulumi.ResourceOption) error
}

func (a app) declare(ctx *pulumi.Context, through pulumi.ProviderResource) error {
	if a.custom != nil {
		return a.custom(ctx, a.id, pulumi.Provider(through))
	}
	options := []pulumi.ResourceOption{pulumi.RetainOnDelete(a.retained)}
	if through != nil {
		options = append(options, pulumi.Provider(through))
	}
	if a.inside {
		var parent pulumi.ResourceState
		if err := ctx.RegisterComponentResource("shop:index:Service", "service-"+a.id, &parent); err != nil {
			return err
		}
		options = append(options, pulumi.Parent(&parent))
	}
	if a.aliased {
		options = append(options, pulumi.Aliases([]pulumi.Alias{{URN: pulumi.URN("urn:pulumi:dev::shop::" + types[a.form] + "::" + a.id)}}))
	}
	if a.replacedOnChange {
		options = append(options, pulumi.ReplaceOnChanges([]string{"*"}))
	}

	name, value := a.id+a.suffix, text(ctx, cmp.Or(a.value, "first"), a.unknownValue)
	revision := pulumi.String(cmp.Or(a.revision, "first"))
	metadata := withoutEmpty(map[string]string{"namespace": a.namespace})
	metadata["labels"] = pulumi.StringMap{"app": pulumi.String(a.id), "revision": revision}
	if a.form != autoNamed {
		metadata["name"] = pulumi.String(a.id)
	}
	object := pulumi.Map{"apiVersion": pulumi.String("v1"), "kind": pulumi.String("ConfigMap"), "metadata": metadata, "data": pulumi.Map{"value": value}}
	helm := withoutEmpty(map[string]string{"namespace": a.namespace, "chart": chart, "name": a.id})
	helm["values"], helm["skipAwait"] = pulumi.Map{"name": pulumi.String(a.id), "value": value, "revision": revision}, pulumi.Bool(true)
	if a.keepsPrefix {
		helm["resourcePrefix"] = pulumi.String(a.id)
	}
	manifest := object.ToMapOutput().ApplyT(func(object map[string]any) (string, error) {
		text, err := json.Marshal(object)
		return string(text), err
	})

	switch a.form {
	case absent:
		return nil
	case plain, autoNamed:
		return ctx.RegisterResource(types[a.form], name, object, new(pulumi.CustomResourceState), options...)
	case helmRelease:
		return ctx.RegisterResource(types[a.form], name, helm, new(pulumi.CustomResourceState), options...)
	case helmChart:
		return ctx.RegisterRemoteComponentResource(types[a.form], name, helm, new(pulumi.ResourceState), options...)
	case configGroup:
		return ctx.RegisterRemoteComponentResource(types[a.form], name, pulumi.Map{"yaml": manifest}, new(pulumi.ResourceState), options...)
	}
	return fmt.Errorf("no such form: %s", a.form)
}

// program is a whole Pulumi program. Its first provider is the default one.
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
