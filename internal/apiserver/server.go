// Package apiserver reaches a Kubernetes API server the way kubectl does.
//
// It only reads. It links no client-go, so it makes just the two requests that a diagnosis needs.
package apiserver

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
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
	URL *url.URL
	// Proxy is the proxy that requests go through, from the entry or else the environment, or nil.
	Proxy *url.URL

	entry     kubeconfig.Cluster
	authority []byte
	roots     *x509.CertPool
	network   Network
}

// NewServer checks a cluster entry as client-go does, and reads its CA. It makes no connection.
// Its errors complete the phrase "the cluster entry …", and quote no URL, which may hold a password.
func NewServer(entry kubeconfig.Cluster, network Network) (*Server, error) {
	s := &Server{entry: entry, network: network}
	if entry.Server == "" {
		return nil, errors.New("has no server")
	}
	endpoint, err := kubeconfig.ParseEndpoint(entry.Server)
	if err != nil {
		return nil, fmt.Errorf("has a server that %w", err)
	}
	if s.URL, err = url.Parse(endpoint.URL); err != nil {
		return nil, errors.New("has a server that is not a URL")
	}
	if err := s.readAuthority(); err != nil {
		return nil, err
	}
	if entry.ProxyURL != "" {
		if s.Proxy, err = url.Parse(entry.ProxyURL); err != nil || !slices.Contains([]string{"http", "https", "socks5"}, s.Proxy.Scheme) {
			return nil, errors.New("has a proxy-url that is not an http, https or socks5 URL")
		}
		return s, nil
	}
	if network.Proxy == nil {
		network.Proxy = http.ProxyFromEnvironment
	}
	if s.Proxy, err = network.Proxy(&http.Request{URL: s.URL}); err != nil {
		return nil, errors.New("cannot be used with this HTTPS_PROXY, which is not a URL")
	}
	return s, nil
}

func (s *Server) readAuthority() (err error) {
	switch entry := s.entry; {
	case entry.CertificateAuthority == "" && entry.CertificateAuthorityData == "":
		return nil
	case entry.CertificateAuthority != "" && entry.CertificateAuthorityData != "":
		return errors.New("has both certificate-authority and certificate-authority-data")
	case entry.InsecureSkipTLSVerify:
		return errors.New("has both a certificate authority and insecure-skip-tls-verify")
	case entry.CertificateAuthority != "":
		if s.authority, err = os.ReadFile(entry.CertificateAuthority); err != nil {
			return fmt.Errorf("has a certificate-authority that cannot be read: %w", err)
		}
	default:
		if s.authority, err = base64.StdEncoding.DecodeString(entry.CertificateAuthorityData); err != nil {
			return errors.New("has certificate-authority-data that is not base64")
		}
	}
	if s.roots = x509.NewCertPool(); !s.roots.AppendCertsFromPEM(s.authority) {
		return errors.New("has a certificate authority that holds no PEM certificate")
	}
	return nil
}

// Authority returns the entry's CA as PEM, or nil if the system's roots are trusted.
func (s *Server) Authority() []byte { return s.authority }

// Stage is a step in reaching a server.
type Stage int32

// The stages, in order. With a proxy, AtProxy stands in for the first two.
const (
	Resolving Stage = iota
	Connecting
	AtProxy
	Handshaking
	AwaitingReply
)

// ReachError is a request that got no reply.
type ReachError struct {
	// Stage is how far the request got.
	Stage Stage
	// Address is where the server's name led, if connecting to it failed.
	Address netip.Addr
	Err     error
}

func (e *ReachError) Error() string { return e.Err.Error() }
func (e *ReachError) Unwrap() error { return e.Err }

// Timeout reports whether the other side stayed silent, as opposed to refusing.
func (e *ReachError) Timeout() bool {
	slow, ok := errors.AsType[net.Error](e.Err)
	return ok && slow.Timeout()
}

// reply is an answer of any status.
type reply struct {
	status int
	body   []byte
	date   string
	at     time.Time
	chain  []*x509.Certificate
}

// request makes one request on a connection of its own. A failure is a *ReachError.
func (s *Server) request(ctx context.Context, as Credential, method, path, body string) (reply, error) {
	var stage atomic.Int32
	var dialled atomic.Value
	advance := func(to Stage) { stage.Store(int32(to)) }
	advance(Connecting)
	transport := s.transport(as)
	if s.Proxy != nil {
		advance(AtProxy)
		transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
			if answer.StatusCode != http.StatusOK {
				return fmt.Errorf("it answered %s", answer.Status)
			}
			advance(Handshaking)
			return nil
		}
	}
	trace := &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { advance(AwaitingReply) },
		TLSHandshakeStart: func() {
			if s.Proxy == nil || s.Proxy.Scheme != "https" { // Else the first handshake is with the proxy.
				advance(Handshaking)
			}
		},
	}
	if s.Proxy == nil {
		trace.DNSStart = func(httptrace.DNSStartInfo) { advance(Resolving) }
		trace.ConnectStart = func(_, address string) {
			advance(Connecting)
			dialled.Store(address)
		}
	}

	request, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, trace), method, s.URL.JoinPath(path).String(), strings.NewReader(body))
	if err != nil {
		return reply{}, &ReachError{Stage: Connecting, Err: err}
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "eksauth/"+version.String())
	if as.Token != "" {
		request.Header.Set("Authorization", "Bearer "+as.Token)
	}
	// A bare round trip follows no redirect, so the token goes to this server alone.
	response, err := transport.RoundTrip(request)
	if err != nil {
		if _, ok := errors.AsType[*net.DNSError](err); ok && s.Proxy == nil {
			advance(Resolving)
		}
		unreached := &ReachError{Stage: Stage(stage.Load()), Err: err}
		if address, ok := dialled.Load().(string); ok && unreached.Stage == Connecting {
			parsed, _ := netip.ParseAddrPort(address) // The dialer gives a numeric address.
			unreached.Address = parsed.Addr()
		}
		return reply{}, unreached
	}
	defer response.Body.Close()
	got := reply{status: response.StatusCode, date: response.Header.Get("Date"), at: time.Now(), chain: response.TLS.PeerCertificates}
	if got.body, err = io.ReadAll(io.LimitReader(response.Body, 1<<20)); err != nil {
		return reply{}, &ReachError{Stage: AwaitingReply, Err: err}
	}
	return got, nil
}

func (s *Server) transport(as Credential) *http.Transport {
	config := &tls.Config{
		MinVersion:         tls.VersionTLS12,
		RootCAs:            s.roots,
		ServerName:         s.entry.TLSServerName,
		InsecureSkipVerify: s.entry.InsecureSkipTLSVerify, // The user's entry asks for it, and doctor warns.
	}
	if as.Certificate != nil {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return as.Certificate, nil }
	}
	return &http.Transport{
		Proxy:             http.ProxyURL(s.Proxy),
		DialContext:       s.network.Dial,
		TLSClientConfig:   config,
		DisableKeepAlives: true,
		// A dial outlives the request that began it, so it needs a limit of its own.
		TLSHandshakeTimeout: 30 * time.Second,
	}
}
