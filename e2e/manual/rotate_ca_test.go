package manual_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const noIdentifier = "If eksauth refuses the new CA"

// addCA takes a rotation's first stage, and returns the bundle that EKS then gives.
func (r *reader) addCA() string {
	next, record := rig.NewAuthority(r.t), r.cluster.Record()
	record.CA = r.cluster.CA.PEM + next.PEM
	record.Authorities = []awstest.CertificateAuthority{{
		PEM: next.PEM, FirstAutoActivation: time.Date(2031, 3, 1, 0, 0, 0, 0, time.UTC), FinalAutoActivation: time.Date(2031, 4, 1, 0, 0, 0, 0, time.UTC),
	}}
	r.AWS.PutCluster(record)
	return (&rig.Authority{PEM: record.CA}).Base64()
}

func TestRotatingTheCA(t *testing.T) {
	r := newReader(t, "rotate-ca.md")
	uid := r.deploy(startingProgram(t))
	both := r.addCA()
	r.follow("1.", "2.")
	assert.Equal(t, uid, r.uid())
	assert.Contains(t, r.Run("pulumi", "stack", "export"), both)
	assert.Contains(t, r.Run("kubectl", "config", "view", "--raw"), both)
}

func TestRotatingTheCAWithNoIdentifier(t *testing.T) {
	r := newReader(t, "rotate-ca.md")
	uid := r.deploy(r.guide.Section(noIdentifier).Blocks("ts")[0].Code)
	both := r.addCA()
	r.follow(noIdentifier)
	assert.Equal(t, uid, r.uid())
	assert.Contains(t, r.Run("pulumi", "stack", "export"), both)
}

// startFront gives the cluster an endpoint whose CA can be changed. activate makes a CA the only one, there and in EKS.
func (r *reader) startFront() (activate func(*rig.Authority)) {
	address, err := url.Parse(r.cluster.Endpoint)
	require.NoError(r.t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(r.cluster.CA.PEM))
	proxy := httputil.NewSingleHostReverseProxy(address)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}

	var active atomic.Pointer[tls.Config]
	front := httptest.NewUnstartedServer(proxy)
	front.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return active.Load(), nil }}
	front.Config.ErrorLog = log.New(io.Discard, "", 0) // Clients with the old CA hang up.
	front.StartTLS()
	r.t.Cleanup(front.Close)
	return func(ca *rig.Authority) {
		certificate, key := ca.Issue(r.t)
		pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
		require.NoError(r.t, err)
		active.Store(&tls.Config{Certificates: []tls.Certificate{pair}})
		r.AWS.PutCluster(awstest.Cluster{Name: r.cluster.Name, Endpoint: front.URL, CA: ca.Base64()})
	}
}

func TestTheWayBackAfterAMissedRotation(t *testing.T) {
	r := newReader(t, "rotate-ca.md")
	activate := r.startFront()
	activate(rig.NewAuthority(t))
	uid := r.deploy(r.guide.Section(noIdentifier).Blocks("ts")[0].Code)

	activate(rig.NewAuthority(t))
	missed := r.Try("pulumi", "refresh", "--yes", "--skip-preview")
	require.NotZero(t, missed.ExitCode, missed)
	assert.Contains(t, missed.String(), "unreachable")

	r.save(patched(t, r.program, r.guide.Section(noIdentifier).Blocks("diff")[0].Code))
	r.follow("If you missed")
	assert.Equal(t, uid, r.uid())
	assert.Contains(t, r.Run("pulumi", "stack", "export"), uid)
}
