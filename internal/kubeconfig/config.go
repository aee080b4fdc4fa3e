// Package kubeconfig turns settings into a kubeconfig for an EKS cluster, says what makes two
// clusters the same, and reads and repairs the exec blocks that other tools write.
//
// It is pure: it reads no file, no environment and no network, so the same settings give the same
// bytes on every machine.
package kubeconfig

// Config is a kubeconfig, with the fields in the order that they are written.
type Config struct {
	APIVersion     string         `json:"apiVersion" yaml:"apiVersion"`
	Kind           string         `json:"kind" yaml:"kind"`
	Clusters       []NamedCluster `json:"clusters" yaml:"clusters"`
	Contexts       []NamedContext `json:"contexts" yaml:"contexts"`
	CurrentContext string         `json:"current-context" yaml:"current-context"`
	Users          []NamedUser    `json:"users" yaml:"users"`
}

// NamedCluster is an item of a kubeconfig's clusters.
type NamedCluster struct {
	Name    string  `json:"name" yaml:"name"`
	Cluster Cluster `json:"cluster" yaml:"cluster"`
}

// NamedContext is an item of a kubeconfig's contexts.
type NamedContext struct {
	Name    string  `json:"name" yaml:"name"`
	Context Context `json:"context" yaml:"context"`
}

// NamedUser is an item of a kubeconfig's users.
type NamedUser struct {
	Name string `json:"name" yaml:"name"`
	User User   `json:"user" yaml:"user"`
}

// Cluster says where an API server is and how to trust it. Fields that end in Data hold base64.
type Cluster struct {
	Server                   string      `json:"server" yaml:"server"`
	TLSServerName            string      `json:"tls-server-name,omitempty" yaml:"tls-server-name,omitempty"`
	InsecureSkipTLSVerify    bool        `json:"insecure-skip-tls-verify,omitempty" yaml:"insecure-skip-tls-verify,omitempty"`
	CertificateAuthority     string      `json:"certificate-authority,omitempty" yaml:"certificate-authority,omitempty"`
	CertificateAuthorityData string      `json:"certificate-authority-data,omitempty" yaml:"certificate-authority-data,omitempty"`
	ProxyURL                 string      `json:"proxy-url,omitempty" yaml:"proxy-url,omitempty"`
	DisableCompression       bool        `json:"disable-compression,omitempty" yaml:"disable-compression,omitempty"`
	Extensions               []Extension `json:"extensions,omitempty" yaml:"extensions,omitempty"`
}

// Context pairs a cluster with a user.
type Context struct {
	Cluster    string      `json:"cluster" yaml:"cluster"`
	User       string      `json:"user" yaml:"user"`
	Namespace  string      `json:"namespace,omitempty" yaml:"namespace,omitempty"`
	Extensions []Extension `json:"extensions,omitempty" yaml:"extensions,omitempty"`
}

// User says how to sign in. In client-go a token or a client certificate silently wins over Exec.
type User struct {
	ClientCertificate     string              `json:"client-certificate,omitempty" yaml:"client-certificate,omitempty"`
	ClientCertificateData string              `json:"client-certificate-data,omitempty" yaml:"client-certificate-data,omitempty"`
	ClientKey             string              `json:"client-key,omitempty" yaml:"client-key,omitempty"`
	ClientKeyData         string              `json:"client-key-data,omitempty" yaml:"client-key-data,omitempty"`
	Token                 string              `json:"token,omitempty" yaml:"token,omitempty"`
	TokenFile             string              `json:"tokenFile,omitempty" yaml:"tokenFile,omitempty"`
	As                    string              `json:"as,omitempty" yaml:"as,omitempty"`
	AsUID                 string              `json:"as-uid,omitempty" yaml:"as-uid,omitempty"`
	AsGroups              []string            `json:"as-groups,omitempty" yaml:"as-groups,omitempty"`
	AsUserExtra           map[string][]string `json:"as-user-extra,omitempty" yaml:"as-user-extra,omitempty"`
	Username              string              `json:"username,omitempty" yaml:"username,omitempty"`
	Password              string              `json:"password,omitempty" yaml:"password,omitempty"`
	AuthProvider          map[string]any      `json:"auth-provider,omitempty" yaml:"auth-provider,omitempty"`
	Exec                  *Exec               `json:"exec,omitempty" yaml:"exec,omitempty"`
	Extensions            []Extension         `json:"extensions,omitempty" yaml:"extensions,omitempty"`
}

// Exec is the program that client-go runs for a token.
type Exec struct {
	APIVersion         string   `json:"apiVersion" yaml:"apiVersion"`
	Command            string   `json:"command" yaml:"command"`
	Args               []string `json:"args,omitempty" yaml:"args,omitempty"`
	Env                []EnvVar `json:"env,omitempty" yaml:"env,omitempty"`
	InstallHint        string   `json:"installHint,omitempty" yaml:"installHint,omitempty"`
	InteractiveMode    string   `json:"interactiveMode,omitempty" yaml:"interactiveMode,omitempty"`
	ProvideClusterInfo bool     `json:"provideClusterInfo,omitempty" yaml:"provideClusterInfo,omitempty"`
}

// EnvVar is a variable that client-go adds to the exec program's environment.
type EnvVar struct {
	Name  string `json:"name" yaml:"name"`
	Value string `json:"value" yaml:"value"`
}

// Extension is data that a tool keeps in an entry. kubectl preserves it.
type Extension struct {
	Name      string `json:"name" yaml:"name"`
	Extension any    `json:"extension" yaml:"extension"`
}
