package stack_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// gateway is orchid at another address, under a CA of its own. A test can rotate that CA as EKS does, and a kubeconfig
// that lacks the active one then really stops working.
type gateway struct {
	// endpoint is https://127.0.0.1:port, and alias the same server as https://localhost:port.
	endpoint, alias string
	// authorities has the active CA first. During a rotation there is a second, which is retired once it has been active.
	authorities []*rig.Authority
	retired     bool
	certificate atomic.Pointer[tls.Certificate]
}

func startGateway(t *testing.T) *gateway {
	upstream, err := url.Parse(orchid.Endpoint)
	require.NoError(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(orchid.CA.PEM))
	quiet := log.New(io.Discard, "", 0)
	forwarder := httputil.NewSingleHostReverseProxy(upstream)
	forwarder.Transport, forwarder.ErrorLog = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}, quiet

	g := &gateway{authorities: []*rig.Authority{rig.NewAuthority(t)}}
	g.issue(t)
	server := httptest.NewUnstartedServer(forwarder)
	server.Config.ErrorLog = quiet
	server.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		return &tls.Config{Certificates: []tls.Certificate{*g.certificate.Load()}}, nil
	}}
	server.StartTLS()
	t.Cleanup(server.Close)
	g.endpoint, g.alias = server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	return g
}

func (g *gateway) issue(t *testing.T) {
	certificate, key := g.authorities[0].Issue(t, orchidHost)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	require.NoError(t, err)
	g.certificate.Store(&pair)
}

// rotate takes the next step of a rotation, and names it.
func (g *gateway) rotate(t *testing.T) string {
	switch {
	case len(g.authorities) == 1:
		g.authorities = append(g.authorities, rig.NewAuthority(t))
		return "EKS adds a CA"
	case g.retired:
		g.authorities, g.retired = g.authorities[:1], false
		return "EKS removes the old CA"
	}
	g.authorities, g.retired = []*rig.Authority{g.authorities[1], g.authorities[0]}, true
	g.issue(t)
	return "EKS activates the new CA"
}

// bundle returns the CAs as PEM.
func (g *gateway) bundle() (pem string) {
	for _, authority := range g.authorities {
		pem += authority.PEM
	}
	return pem
}

// inputs reach orchid through the gateway.
func (g *gateway) inputs() inputs {
	return given(orchid).with(inputs{"endpoint": g.endpoint, caData: g.bundle()})
}

// record is what EKS would now say of a cluster that had the gateway's address and CAs.
func (g *gateway) record(name string) awstest.Cluster {
	record := awstest.Cluster{Name: name, Endpoint: g.endpoint, CA: g.bundle()}
	for _, authority := range g.authorities {
		record.Authorities = append(record.Authorities, awstest.CertificateAuthority{PEM: authority.PEM})
	}
	record.Authorities[0].SigningStatus = "IN_USE"
	return record
}
