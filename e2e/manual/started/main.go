// Command started is the Go program of docs/guides/getting-started.md.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

func main() { pulumi.Run(program) }

func program(ctx *pulumi.Context) error {
	kc, err := eksauth.NewKubeconfig(ctx, "prod", &eksauth.KubeconfigArgs{
		ClusterName:            pulumi.String("orchid"),
		Region:                 pulumi.String("eu-west-1"),
		RoleArn:                pulumi.String("arn:aws:iam::111122223333:role/deployer"),
		Authenticator:          eksauth.AuthenticatorEksauth,
		ClusterIdentifierInUse: pulumi.Bool(true),
	})
	if err != nil {
		return err
	}

	provider, err := kubernetes.NewProvider(ctx, "prod", &kubernetes.ProviderArgs{
		Kubeconfig:        kc.Kubeconfig,
		ClusterIdentifier: kc.ClusterIdentifier,
	}, pulumi.Protect(true))
	if err != nil {
		return err
	}

	_, err = corev1.NewConfigMap(ctx, "greeting", &corev1.ConfigMapArgs{
		Metadata: metav1.ObjectMetaArgs{Name: pulumi.String("greeting"), Namespace: pulumi.String("default")},
	}, pulumi.Provider(provider))
	return err
}
