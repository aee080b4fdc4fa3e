// Package apiserver reaches a Kubernetes API server the way kubectl does.
//
// It only reads. It links no client-go, so it makes just the requests that a diagnosis needs.
package apiserver

import (
	"context"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// Network is how connections are made. The zero value is this machine's.
type Network struct {
	// Dial replaces the default dialer, and with it the resolver.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Proxy replaces HTTPS_PROXY and NO_PROXY.
	Proxy func(*http.Request) (*url.URL, error)
}

// Server is a Kubernetes API server, reached as kubectl reaches it from a cluster entry.
type Server struct {
	// URL is empty if there is an AddressFault.
	URL *url.URL
	// Proxy is the proxy that requests go through, from the entry or else the environment, or nil.
	Proxy *url.URL
	// AddressFault and TrustFault are what client-go finds in the entry only when it comes to connect. With either,
	// no request is made.
	AddressFault, TrustFault error

	entry     kubeconfig.Cluster
	authority []byte
	roots     *x509.CertPool
	network   Network
}

// NewServer reads a cluster entry that kubeconfig.List.Resolve has passed. It makes no connection, and fails only if
// it cannot read the CA. Its error and faults complete the phrase "the cluster entry …", and quote no URL, which may
// hold a password.
func NewServer(entry kubeconfig.Cluster, network Network) (s *Server, err error) {
	s = &Server{URL: new(url.URL), entry: entry, network: network}
	if entry.CertificateAuthority != "" {
		s.authority, err = os.ReadFile(entry.CertificateAuthority)
	} else {
		s.authority, err = base64.StdEncoding.DecodeString(entry.CertificateAuthorityData)
	}
	if err != nil {
		return nil, fmt.Errorf("has a certificate authority that cannot be read: %w", err)
	}
	s.AddressFault = s.readAddress()
	if s.UsesTLS() {
		s.TrustFault = s.readTrust()
	}
	return s, nil
}

func (s *Server) readAddress() error {
	address, err := url.Parse(s.entry.Server)
	if err != nil || address.Scheme == "" || address.Host == "" {
		// To client-go, a server with no scheme is one for plain HTTP, whatever CA the entry has.
		if address, err = url.Parse("http://" + s.entry.Server); err != nil || address.Host == "" || len(address.Path) > 1 {
			return errors.New("has a server that is not a URL")
		}
	}
	address.RawQuery, address.Fragment = "", ""
	s.URL = address

	switch {
	case s.entry.ProxyURL != "":
		s.Proxy, err = url.Parse(s.entry.ProxyURL)
	case s.network.Proxy != nil:
		s.Proxy, err = s.network.Proxy(&http.Request{URL: s.URL})
	default:
		s.Proxy, err = http.ProxyFromEnvironment(&http.Request{URL: s.URL})
	}
	if err != nil {
		return errors.New("is to be reached through a proxy whose address is not a URL")
	}
	return nil
}

func (s *Server) readTrust() error {
	switch {
	case !s.HasAuthority():
		return nil
	case s.entry.InsecureSkipTLSVerify:
		return errors.New("has both a certificate authority and insecure-skip-tls-verify")
	}
	if s.roots = x509.NewCertPool(); !s.roots.AppendCertsFromPEM(s.authority) {
		return errors.New("has a certificate authority that holds no PEM certificate")
	}
	return nil
}

// UsesTLS reports whether the server's URL starts with https. To any other, kubectl presents no credential.
func (s *Server) UsesTLS() bool { return s.URL.Scheme == "https" }

// HasAuthority reports whether the entry has a CA. With none, the system's roots are trusted.
func (s *Server) HasAuthority() bool { return len(s.authority) > 0 }

// Authority returns the entry's CA as PEM.
func (s *Server) Authority() []byte { return s.authority }
