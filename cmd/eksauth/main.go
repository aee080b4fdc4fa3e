// Command eksauth signs in to Amazon EKS clusters and keeps kubeconfigs for them in order.
//
// kubectl starts it for every run, so it links no Pulumi, gRPC or client-go code.
package main

import (
	"context"
	"os"

	"github.com/pulumieksauth/pulumi-eksauth/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
