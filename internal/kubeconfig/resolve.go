package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// Errors that Resolve wraps.
var (
	// ErrNoContext means that no context is chosen, or that none has the name.
	ErrNoContext = errors.New("there is no such context")
	// ErrNoEntry means that the context's cluster or user is in no file.
	ErrNoEntry = errors.New("has no entry")
)

// Selection is a context, with the entries that it names.
type Selection struct {
	Context Entry[Context]
	Cluster Entry[Cluster]
	User    Entry[User]
}

// Resolve picks a context, the current one if name is "", and judges its entries as client-go does before it makes a
// client. It leaves to the caller the files that they name, and the exec block's apiVersion and interactiveMode. With
// an error, it returns as much as it found.
func (l List) Resolve(name string) (s Selection, err error) {
	var hasContext, hasCluster, hasUser bool
	if s.Context, hasContext = l.Context(cmp.Or(name, l.CurrentContext())); !hasContext {
		if s.Context.Name == "" {
			return s, fmt.Errorf("no current-context is set, so %w", ErrNoContext)
		}
		return s, fmt.Errorf("%w as %q", ErrNoContext, ShownName(s.Context.Name))
	}
	s.Cluster, hasCluster = l.Cluster(s.Context.Value.Cluster)
	s.User, hasUser = l.User(s.Context.Value.User)
	switch {
	case !hasCluster:
		return s, s.Context.fault(Contexts, "cluster", fmt.Errorf("names the cluster %q, which %w", ShownName(s.Cluster.Name), ErrNoEntry))
	case !hasUser:
		return s, s.Context.fault(Contexts, "user", fmt.Errorf("names the user %q, which %w", ShownName(s.User.Name), ErrNoEntry))
	}
	if key, err := validateCluster(s.Cluster.Value); err != nil {
		return s, s.Cluster.fault(Clusters, key, err)
	}
	if key, err := validateUser(s.User.Value); err != nil {
		return s, s.User.fault(Users, key, err)
	}
	return s, nil
}

// fault completes the phrase "the entry …", and puts the file and the line of key before it.
func (e Entry[T]) fault(section Section, key string, err error) error {
	err = fmt.Errorf("the %s %q %w", section, ShownName(e.Name), err)
	err = fmt.Errorf("line %d: %w", cmp.Or(e.Node.Get(string(section), key), e.Node).Line(), err)
	return File{Path: e.Path}.withPath(err)
}

const removeOne = "remove one of the two"

func validateCluster(c Cluster) (key string, err error) {
	proxy, proxyErr := url.Parse(c.ProxyURL)
	switch {
	case c.Server == "":
		return "server", problem.New("has no server", "add the cluster's endpoint as its server, and check the indentation")
	case c.ProxyURL != "" && (proxyErr != nil || !render.IsProxyScheme(proxy.Scheme)):
		return "proxy-url", problem.New("has a proxy-url that is not an http, https or socks5 address", "write it as http://HOST:PORT")
	case c.CertificateAuthority != "" && hasBytes(c.CertificateAuthorityData):
		return "certificate-authority", problem.New("has both certificate-authority and certificate-authority-data", removeOne)
	}
	return "", nil
}

func validateUser(u User) (key string, err error) {
	hasCertificate := u.ClientCertificate != "" || hasBytes(u.ClientCertificateData)
	switch {
	case u.Token != "" && (u.Username != "" || u.Password != ""):
		return "token", problem.New("has both a token and a username or password", removeOne)
	case u.ClientCertificate != "" && hasBytes(u.ClientCertificateData):
		return "client-certificate", problem.New("has both client-certificate and client-certificate-data", removeOne)
	case hasCertificate && u.ClientKey != "" && hasBytes(u.ClientKeyData):
		return "client-key", problem.New("has both client-key and client-key-data", removeOne)
	case hasCertificate && u.ClientKey == "" && !hasBytes(u.ClientKeyData):
		return "", problem.New("has a client certificate with no key", "add client-key or client-key-data, or remove the certificate")
	case u.As == "" && (u.AsUID != "" || len(u.AsGroups) > 0 || len(u.AsUserExtra) > 0):
		return "", problem.New("has as-uid, as-groups or as-user-extra with no user to impersonate", "name that user in `as`, or remove them")
	case u.Exec == nil:
		return "", nil
	case u.AuthProvider != nil:
		return "auth-provider", problem.New("has both an auth-provider and an exec block", removeOne)
	case u.Exec.Command == "":
		return "exec", problem.New("has an exec block with no command", "add the command, and check the indentation")
	case slices.ContainsFunc(u.Exec.Env, func(v authenticator.EnvVar) bool { return v.Name == "" }):
		return "exec", problem.New("has an exec variable with no name", "write each item of env as {name: NAME, value: VALUE}")
	}
	return "", nil
}

// hasBytes reports whether base64 text stands for any. Line breaks in it stand for none.
func hasBytes(text string) bool { return strings.Trim(text, "\r\n") != "" }
