// A user's program that has only the eksauth SDK and Pulumi's. It runs itself inline, as the rig has no Go
// language host, and prints how many resources each kind of operation touched.
//
// Usage: goprogram up|preview ROLE_ARN
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumieksauth/pulumi-eksauth/sdk/go/eksauth"
)

func program(ctx *pulumi.Context) error {
	kc, err := eksauth.NewKubeconfig(ctx, "prod", &eksauth.KubeconfigArgs{
		ClusterName:            pulumi.String("orchid"),
		Region:                 pulumi.String("eu-west-1"),
		RoleArn:                pulumi.String(os.Args[2]),
		Authenticator:          pulumi.String("eksauth"),
		ClusterIdentifierInUse: pulumi.Bool(true),
	})
	if err != nil {
		return err
	}
	// The Kubernetes resources are registered by token, which spares compiling that SDK.
	var provider pulumi.ProviderResourceState
	err = ctx.RegisterResource("pulumi:providers:kubernetes", "prod",
		pulumi.Map{"kubeconfig": kc.Kubeconfig, "clusterIdentifier": kc.ClusterIdentifier}, &provider)
	if err != nil {
		return err
	}
	configMap := pulumi.ToMap(map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": map[string]any{"name": "hello-go"}})
	return ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "greeting", configMap, &pulumi.CustomResourceState{}, pulumi.Provider(&provider))
}

func run(ctx context.Context) (any, error) {
	stack, err := auto.UpsertStackInlineSource(ctx, "dev", "installed", program)
	if err != nil {
		return nil, err
	}
	if os.Args[1] == "preview" {
		result, err := stack.Preview(ctx)
		return result.ChangeSummary, err
	}
	result, err := stack.Up(ctx)
	return result.Summary.ResourceChanges, err
}

func main() {
	changes, err := run(context.Background())
	if err == nil {
		err = json.NewEncoder(os.Stdout).Encode(changes)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
