package apiserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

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
	// certificate is nil over plain HTTP.
	certificate *x509.Certificate
	chains      [][]*x509.Certificate
}

// request makes one request on a connection of its own. A failure is a *ReachError, or the entry's own fault.
func (s *Server) request(ctx context.Context, as Credential, header http.Header, method, path, body string) (reply, error) {
	if err := cmp.Or(s.AddressFault, s.TrustFault); err != nil {
		return reply{}, err
	}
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
	maps.Copy(request.Header, header)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "eksauth/"+version.String())
	if as.Token != "" && s.UsesTLS() {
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
	got := reply{status: response.StatusCode, date: response.Header.Get("Date"), at: time.Now()}
	if response.TLS != nil {
		got.certificate, got.chains = response.TLS.PeerCertificates[0], response.TLS.VerifiedChains
	}
	if got.body, err = readBody(response); err != nil {
		return reply{}, &ReachError{Stage: AwaitingReply, Err: err}
	}
	return got, nil
}

// readBody reads the start of an answer, and stops with its request's context.
func readBody(response *http.Response) ([]byte, error) {
	if response.StatusCode == http.StatusSwitchingProtocols { // Its body is the bare connection, which no context ends.
		return nil, nil
	}
	return io.ReadAll(io.LimitReader(response.Body, 1<<20))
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
