// Command go is a Pulumi program that deploys a workload through an eksauth kubeconfig.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumieksauth/pulumi-eksauth/examples/go/deploy"
)

func main() {
	pulumi.Run(deploy.Program)
}
