package stack_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// startProxy starts an HTTP proxy that reaches orchid alone, and counts its tunnels.
func startProxy(t *testing.T) (address string, tunnels *atomic.Int32) {
	tunnels = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || "https://"+r.Host != orchid.Endpoint {
			http.Error(w, "only a tunnel to orchid", http.StatusForbidden)
			return
		}
		upstream, err := net.Dial("tcp", r.Host)
		if !assert.NoError(t, err) {
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer client.Close()
		tunnels.Add(1)
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	t.Cleanup(server.Close)
	return server.URL, tunnels
}

// startGateway starts a gateway with its own CA in front of orchid, and returns the inputs that reach it.
func startGateway(t *testing.T) inputs {
	upstream, err := url.Parse(orchid.Endpoint)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(orchid.CA.PEM))
	forwarder := httputil.NewSingleHostReverseProxy(upstream)
	forwarder.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}

	authority := rig.NewAuthority(t)
	certificate, key := authority.Issue(t)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(forwarder)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	t.Cleanup(server.Close)
	return inputs{"endpoint": server.URL, caData: authority.Base64()}
}
