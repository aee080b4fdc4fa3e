// Package kubeconfig reads kubeconfigs as kubectl does, one by one and as the list in KUBECONFIG.
package kubeconfig

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// A kubeconfig is read into the same types that the renderer writes from.
type (
	Config       = render.Config
	NamedCluster = render.NamedCluster
	NamedContext = render.NamedContext
	NamedUser    = render.NamedUser
	Cluster      = render.Cluster
	Context      = render.Context
	User         = render.User
	AuthProvider = render.AuthProvider
	Extension    = render.Extension
)
