package render

import (
	"cmp"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
)

// Settings is everything that goes into a kubeconfig. An empty field is one that was not given.
//
// The fields are grouped by the part of the document that they feed. The provider reads that
// grouping to tell which outputs are unknown or secret, so a new field belongs in the right group.
type Settings struct {
	authenticator.Target
	Connection
	authenticator.Login
	Names
}

// Connection feeds the cluster entry.
type Connection struct {
	Endpoint                 string `json:"endpoint"`
	CertificateAuthorityData string `json:"certificateAuthorityData"`
	ConnectVia               string `json:"connectVia"`
	TLSServerName            string `json:"tlsServerName"`
	ProxyURL                 string `json:"proxyUrl"`
	SystemTrust              bool   `json:"systemTrust"`
}

// Names are the names of the three entries.
type Names struct {
	ContextName      string `json:"contextName"`
	ClusterEntryName string `json:"clusterEntryName"`
	UserName         string `json:"userName"`
}

// Entry returns the cluster entry for a connection with no faults.
//
// Its format is frozen, and equals what pulumi-eks and the AWS CLI write. Without a
// clusterIdentifier, the Kubernetes provider replaces every workload when any field of it changes.
func (c Connection) Entry() Cluster {
	endpoint, _ := ParseEndpoint(c.Endpoint)
	authority, _ := ParseAuthority(c.CertificateAuthorityData)
	entry := Cluster{
		Server:                   endpoint.URL,
		CertificateAuthorityData: authority.Base64,
		TLSServerName:            c.TLSServerName,
		ProxyURL:                 c.ProxyURL,
	}
	if via, err := ParseEndpoint(c.ConnectVia); err == nil {
		entry.Server = via.URL
		entry.TLSServerName = cmp.Or(c.TLSServerName, endpoint.Host)
	}
	return entry
}

// Config returns the kubeconfig for settings that have no faults, and have a region and an endpoint.
func (s Settings) Config() Config {
	base := s.Name() + "." + s.Region
	user := base
	if role, err := awsname.ParseRole(s.LastRole()); err == nil {
		user += "." + role.Name
	} else if s.Profile != "" {
		user += "." + s.Profile
	}
	context := NamedContext{
		Name:    cmp.Or(s.ContextName, base),
		Context: Context{Cluster: cmp.Or(s.ClusterEntryName, base), User: cmp.Or(s.UserName, user)},
	}
	exec := s.Exec(s.Target)
	return Config{
		APIVersion:     "v1",
		Kind:           "Config",
		Clusters:       []NamedCluster{{Name: context.Context.Cluster, Cluster: s.Entry()}},
		Contexts:       []NamedContext{context},
		CurrentContext: context.Name,
		Users:          []NamedUser{{Name: context.Context.User, User: User{Exec: &exec}}},
	}
}
