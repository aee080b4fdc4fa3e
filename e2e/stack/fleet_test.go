package stack_test

import (
	"maps"
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

const (
	caData = "certificateAuthorityData"
	inUse  = "clusterIdentifierInUse"
	// kubeconfigURN lacks only the name of a Kubeconfig in a fleet.
	kubeconfigURN = "urn:pulumi:dev::fleet::" + kubeconfigNamed
	// kubeconfigNamed, before a name, leaves the provider and the workload of that name out of a result's messages.
	kubeconfigNamed = "eksauth:index:Kubeconfig::"

	entryRefusal     = "would change the cluster entry"
	postponedWarning = "this update keeps the old cluster entry"
	unprovedWarning  = "nothing proves that this is another cluster"
)

// inputs are a Kubeconfig's, as plain Go values, secret or unknownInPreview.
type inputs map[string]any

type (
	secret  string
	delayed struct{ value any }
)

// unknownInPreview is a value that only an update knows. If it is nil, the update leaves the input out.
func unknownInPreview(value any) delayed { return delayed{value} }

func toInput(ctx *pulumi.Context, value any) pulumi.Input {
	switch value := value.(type) {
	case nil:
		return nil
	case secret:
		return pulumi.ToSecret(string(value))
	case delayed:
		if ctx.DryRun() {
			return pulumi.UnsafeUnknownOutput(nil)
		}
		return toInput(ctx, value.value)
	case inputs:
		properties := pulumi.Map{}
		for key, item := range value {
			properties[key] = toInput(ctx, item)
		}
		return properties
	}
	return pulumi.Any(value)
}

func (in inputs) with(more inputs) inputs {
	merged := maps.Clone(in)
	maps.Copy(merged, more)
	return merged
}

// given returns the inputs for a cluster with nothing to look up.
func given(cluster *rig.Cluster) inputs {
	return inputs{"clusterName": cluster.Name, "region": "eu-west-1", "endpoint": cluster.Endpoint, caData: cluster.CA.Base64(), "authenticator": "eksauth"}
}

// unit is a Kubeconfig, a Kubernetes provider and a workload, all of one name.
type unit struct {
	inputs inputs
	// providerUnknown makes providerRegion unknown in a preview.
	providerUnknown bool
	// wired gives the Kubernetes provider our clusterIdentifier.
	wired bool
	// handWritten is a kubeconfig to use in place of ours.
	handWritten string
	// kubeconfigOnly leaves the provider and the workload out, as if another stack had them.
	kubeconfigOnly bool
	// revision is a label on the workload, so a change makes the provider sign in and write.
	revision string
	hazards

	renamed, protect              bool
	providerRegion, pluginVersion string
	timeout                       string
}

// promised returns the unit with clusterIdentifierInUse, whether or not that is true.
func promised(u unit) unit {
	u.inputs = u.inputs.with(inputs{inUse: true})
	return u
}

// safe returns the unit as the docs write it.
func safe(u unit) unit {
	u.wired = true
	return promised(u)
}

// fleet is one stack of many units, which costs far less than a stack for each.
type fleet struct {
	*rig.Stack
	units map[string]unit
}

func newFleet(world *rig.World) *fleet {
	f := &fleet{units: map[string]unit{}}
	f.Stack = world.GoStack("fleet", func(ctx *pulumi.Context) error {
		for name, u := range f.units {
			if err := u.declare(ctx, name); err != nil {
				return err
			}
		}
		return nil
	})
	return f
}

// newApp makes a second stack, whose units take their kubeconfig and identifier from those of that name in the world's fleet.
func newApp(world *rig.World) *fleet {
	f := &fleet{units: map[string]unit{}}
	f.Stack = world.GoStack("app", func(ctx *pulumi.Context) error {
		platform, err := pulumi.NewStackReference(ctx, "organization/fleet/dev", nil)
		if err != nil {
			return err
		}
		for name, u := range f.units {
			args := &kubernetes.ProviderArgs{Kubeconfig: platform.GetStringOutput(pulumi.String(name))}
			if u.wired {
				args.ClusterIdentifier = platform.GetStringOutput(pulumi.String(name + " identifier"))
			}
			if err := u.declareWorkload(ctx, name, args); err != nil {
				return err
			}
		}
		return nil
	})
	return f
}

// tryAlone previews or updates a program that has only one unit, which must fail. Pulumi stops at the first resource
// that it finds invalid, so each refusal needs a run of its own. It returns that unit's errors.
func (f *fleet) tryAlone(t *testing.T, operation, name string, u unit) string {
	t.Helper()
	others := f.units
	defer func() { f.units = others }()
	f.units = map[string]unit{name: u}
	result := f.Try(operation)
	require.NotZero(t, result.ExitCode, "%s: %s", name, result)
	return result.Errors(name)
}

// deploy runs the first update, and returns each workload's UID in orchid.
func (f *fleet) deploy(t *testing.T) map[string]string {
	t.Helper()
	f.Up()
	uids := map[string]string{}
	for name := range f.units {
		uids[name] = orchid.UID(t, name)
		require.NotEmpty(t, uids[name], name)
	}
	return uids
}

func (u unit) declare(ctx *pulumi.Context, name string) error {
	args := &kubernetes.ProviderArgs{Kubeconfig: pulumi.String(u.handWritten)}
	if u.inputs != nil {
		kc, err := u.declareKubeconfig(ctx, name)
		if err != nil {
			return err
		}
		ctx.Export(name, kc.Kubeconfig)
		ctx.Export(name+" identifier", kc.ClusterIdentifier)
		if u.kubeconfigOnly {
			return nil
		}
		if u.handWritten == "" {
			args.Kubeconfig = kc.Kubeconfig
		}
		if u.wired {
			args.ClusterIdentifier = kc.ClusterIdentifier
		}
		if u.identifier != nil {
			args.ClusterIdentifier = u.identifier(kc)
		}
	}
	return u.declareWorkload(ctx, name, args)
}

func (u unit) declareKubeconfig(ctx *pulumi.Context, name string) (*eksauth.Kubeconfig, error) {
	options := []pulumi.ResourceOption{pulumi.Protect(u.protect), pulumi.Version(version.String())}
	if u.deleteFirst {
		options = append(options, pulumi.DeleteBeforeReplace(true))
	}
	if u.pluginVersion != "" {
		options = append(options, pulumi.Version(u.pluginVersion))
	}
	if u.timeout != "" {
		options = append(options, pulumi.Timeouts(&pulumi.CustomTimeouts{Create: u.timeout, Update: u.timeout}))
	}
	if u.providerRegion != "" {
		region := pulumi.String(u.providerRegion).ToStringOutput()
		if u.providerUnknown && ctx.DryRun() {
			region = pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
		}
		provider, err := eksauth.NewProvider(ctx, name, &eksauth.ProviderArgs{Region: region})
		if err != nil {
			return nil, err
		}
		options = append(options, pulumi.Provider(provider))
	}
	if u.renamed {
		name += "-renamed"
	}
	var kc eksauth.Kubeconfig
	return &kc, ctx.RegisterResource("eksauth:index:Kubeconfig", name, toInput(ctx, u.inputs), &kc, options...)
}
