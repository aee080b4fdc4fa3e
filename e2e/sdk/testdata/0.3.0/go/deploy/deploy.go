// Package deploy is the example's program. It is a package of its own so that the tests can run it.
package deploy

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

// Program deploys a ConfigMap to the cluster that the stack's configuration names.
func Program(ctx *pulumi.Context) error {
	settings := config.New(ctx, "")
	optional := func(key string) pulumi.StringPtrInput {
		if value := settings.Get(key); value != "" {
			return pulumi.String(value)
		}
		return nil
	}

	// For an eks.Cluster in this stack, pass cluster.Name, cluster.Endpoint and
	// cluster.CertificateAuthority.Data(). For one made elsewhere, leave the last two out.
	kc, err := eksauth.NewKubeconfig(ctx, "prod", &eksauth.KubeconfigArgs{
		ClusterName:              pulumi.String(settings.Require("clusterName")),
		Endpoint:                 optional("endpoint"),
		CertificateAuthorityData: optional("certificateAuthorityData"),
		Region:                   optional("region"),
		RoleArn:                  optional("roleArn"),
	})
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", kc.Kubeconfig)

	// Protect stops any update that would replace the provider, and its workloads with it.
	provider, err := kubernetes.NewProvider(ctx, "prod", &kubernetes.ProviderArgs{
		Kubeconfig:        kc.Kubeconfig,
		ClusterIdentifier: kc.ClusterIdentifier,
	}, pulumi.Protect(true))
	if err != nil {
		return err
	}

	_, err = corev1.NewConfigMap(ctx, "greeting", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("hello-go"), Namespace: pulumi.String("default")},
		Data:     pulumi.StringMap{"greeting": pulumi.String("hello")},
	}, pulumi.Provider(provider))
	return err
}
