package audit_test

import (
	"cmp"
	"encoding/json"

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
	// role, if set, is assumed in place of the one that assumesRole asks for.
	role string
	// admitsNoIdentifier leaves clusterIdentifierInUse out. Otherwise the Kubeconfig has it, be it true or not, since it
	// would refuse the changes that audit has to see.
	admitsNoIdentifier bool
	// more are further inputs. A nil takes an input away.
	more map[string]any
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
	if p.assumesRole || p.role != "" {
		s.RoleARN = cmp.Or(p.role, role)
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
	inputs["clusterIdentifierInUse"] = pulumi.Bool(!p.admitsNoIdentifier)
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
	for name, value := range p.more {
		if inputs[name] = pulumi.Any(value); value == nil {
			delete(inputs, name)
		}
	}
	options := []pulumi.ResourceOption{pulumi.Protect(p.protected)}
	if p.aliasOf != "" {
		options = append(options, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String(p.aliasOf)}}))
	}
	var declared pulumi.ProviderResourceState
	return &declared, ctx.RegisterResource("pulumi:providers:kubernetes", p.name, inputs, &declared, options...)
}
