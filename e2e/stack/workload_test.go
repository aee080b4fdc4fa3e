package stack_test

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	helmv3 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

// hazards are the ways in which a unit can differ from the docs' program, beyond its Kubeconfig's inputs.
type hazards struct {
	// identifier is a clusterIdentifier to use in place of ours.
	identifier func(*eksauth.Kubeconfig) pulumi.StringPtrInput
	// deleteFirst sets deleteBeforeReplace on the Kubeconfig.
	deleteFirst     bool
	protectProvider bool
	// secondProvider moves the workload to a provider of another name. The first stays as it was.
	secondProvider bool
	// chart is the folder of a Helm chart, to release after the ConfigMap.
	chart string
}

func (u unit) declareWorkload(ctx *pulumi.Context, name string, args *kubernetes.ProviderArgs) error {
	options := []pulumi.ResourceOption{pulumi.Protect(u.protectProvider)}
	providerName := name
	if u.secondProvider {
		if _, err := kubernetes.NewProvider(ctx, name, args, append(options, pulumi.IgnoreChanges([]string{"kubeconfig"}))...); err != nil {
			return err
		}
		providerName += "-second"
	}
	provider, err := kubernetes.NewProvider(ctx, providerName, args, options...)
	if err != nil {
		return err
	}
	configMap, err := corev1.NewConfigMap(ctx, name, &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String(name), Namespace: pulumi.String("default"), Labels: pulumi.StringMap{"revision": pulumi.String(u.revision)}},
	}, pulumi.Provider(provider))
	if err != nil || u.chart == "" {
		return err
	}
	_, err = helmv3.NewRelease(ctx, name+"-release", &helmv3.ReleaseArgs{Name: pulumi.String(name + "-release"), Chart: pulumi.String(u.chart)},
		pulumi.Provider(provider), pulumi.DependsOn([]pulumi.Resource{configMap}))
	return err
}
