// Package provider is the Pulumi face of eksauth, and the only shipped package that knows Pulumi.
//
// Each resource and function has a file, written against typed values. The gRPC plumbing is apart,
// in the rpc_*.go files, so that a move to a provider framework would touch only those.
//
// The design serves one aim: never cause a replacement that the user did not ask for. If a Kubernetes provider is
// replaced by one for the same cluster, its workloads are deleted. This package cannot see that provider, so it assumes
// the worst of it until the user says otherwise. See chooseEntry.
//
// To start reading, see the life cycle of a Kubeconfig in kubeconfig.go.
package provider

import (
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// Serve runs the plugin until the engine stops it.
func Serve() error {
	return provider.Main("eksauth", func(host *provider.HostClient) (pulumirpc.ResourceProviderServer, error) {
		if host == nil { // Attach mode: the engine says where it is later.
			return newServer(nil), nil
		}
		return newServer(host), nil
	})
}

func resources(access *awsAccess, fromSource *atomic.Bool) map[string]resourceHandler {
	return map[string]resourceHandler{
		"eksauth:index:Kubeconfig":     serveResource(&kubeconfigResource{access: access, fromSource: fromSource}),
		"eksauth:index:KubeconfigFile": serveResource(kubeconfigFileResource{claims: &fileClaims{}}),
	}
}

func functions(access *awsAccess) map[string]functionHandler {
	return map[string]functionHandler{
		"eksauth:index:getKubeconfig":    serveFunction(access.getKubeconfig),
		"eksauth:index:getToken":         serveFunction(access.getToken),
		"eksauth:index:getClusterInfo":   serveFunction(access.getClusterInfo),
		"eksauth:index:repairKubeconfig": serveFunction(repairKubeconfig),
	}
}
