// Package render turns settings into a kubeconfig for an EKS cluster, and says what makes two clusters the same.
// Users' state holds what it writes, so its formats are frozen.
//
// It is pure: it reads no file, no environment and no network, so the same settings give the same
// bytes on every machine.
package render

import "github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"

// Config is a kubeconfig, with the fields in the order that they are written.
type Config struct {
	APIVersion     string         `json:"apiVersion"`
	Kind           string         `json:"kind"`
	Clusters       []NamedCluster `json:"clusters"`
	Contexts       []NamedContext `json:"contexts"`
	CurrentContext string         `json:"current-context"`
	Users          []NamedUser    `json:"users"`
}

// NamedCluster is an item of a kubeconfig's clusters.
type NamedCluster struct {
	Name    string  `json:"name"`
	Cluster Cluster `json:"cluster"`
}

// NamedContext is an item of a kubeconfig's contexts.
type NamedContext struct {
	Name    string  `json:"name"`
	Context Context `json:"context"`
}

// NamedUser is an item of a kubeconfig's users.
type NamedUser struct {
	Name string `json:"name"`
	User User   `json:"user"`
}

// Cluster says where an API server is and how to trust it. Fields that end in Data hold base64.
type Cluster struct {
	Server                   string      `json:"server"`
	TLSServerName            string      `json:"tls-server-name,omitempty"`
	InsecureSkipTLSVerify    bool        `json:"insecure-skip-tls-verify,omitempty"`
	CertificateAuthority     string      `json:"certificate-authority,omitempty"`
	CertificateAuthorityData string      `json:"certificate-authority-data,omitempty"`
	ProxyURL                 string      `json:"proxy-url,omitempty"`
	DisableCompression       bool        `json:"disable-compression,omitempty"`
	Extensions               []Extension `json:"extensions,omitempty"`
}

// Context pairs a cluster with a user.
type Context struct {
	Cluster    string      `json:"cluster"`
	User       string      `json:"user"`
	Namespace  string      `json:"namespace,omitempty"`
	Extensions []Extension `json:"extensions,omitempty"`
}

// User says how to sign in. In client-go a token or a client certificate silently wins over Exec.
type User struct {
	ClientCertificate     string              `json:"client-certificate,omitempty"`
	ClientCertificateData string              `json:"client-certificate-data,omitempty"`
	ClientKey             string              `json:"client-key,omitempty"`
	ClientKeyData         string              `json:"client-key-data,omitempty"`
	Token                 string              `json:"token,omitempty"`
	TokenFile             string              `json:"tokenFile,omitempty"`
	As                    string              `json:"as,omitempty"`
	AsUID                 string              `json:"as-uid,omitempty"`
	AsGroups              []string            `json:"as-groups,omitempty"`
	AsUserExtra           map[string][]string `json:"as-user-extra,omitempty"`
	Username              string              `json:"username,omitempty"`
	Password              string              `json:"password,omitempty"`
	AuthProvider          *AuthProvider       `json:"auth-provider,omitempty"`
	Exec                  *authenticator.Exec `json:"exec,omitempty"`
	Extensions            []Extension         `json:"extensions,omitempty"`
}

// AuthProvider is a way to sign in that is built into the client, such as oidc.
type AuthProvider struct {
	Name   string            `json:"name"`
	Config map[string]string `json:"config"`
}

// Extension is data that a tool keeps in an entry. kubectl preserves it.
type Extension struct {
	Name      string `json:"name"`
	Extension any    `json:"extension"`
}
