package doctor_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// serveUnder moves the API server to a certificate from a new CA, which change may spoil first.
func (w *world) serveUnder(change func(ca *x509.Certificate)) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(w.t, err)
	issue := func(template, parent *x509.Certificate) *x509.Certificate {
		der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), key)
		require.NoError(w.t, err)
		certificate, err := x509.ParseCertificate(der)
		require.NoError(w.t, err)
		return certificate
	}
	year := time.Now().AddDate(1, 0, 0)
	ca := &x509.Certificate{Subject: pkix.Name{CommonName: "kubernetes"}, NotAfter: year, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	change(ca)
	ca = issue(ca, ca)
	leaf := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "kube-apiserver"}, NotAfter: year, IPAddresses: []net.IP{{127, 0, 0, 1}}}, ca)

	server := httptest.NewUnstartedServer(http.HandlerFunc(w.serve))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: key}}}
	server.StartTLS()
	w.t.Cleanup(server.Close)
	w.cluster.Endpoint, w.cluster.CA = server.URL, encodeCA(ca.Raw)
	w.entry.Server, w.entry.CertificateAuthorityData = w.cluster.Endpoint, w.cluster.CA
}

// withoutKeyIdentifier makes a CA as old EKS clusters have. Go adds an identifier to any certificate that it knows to be a CA.
func withoutKeyIdentifier(ca *x509.Certificate) {
	ca.IsCA, ca.BasicConstraintsValid = false, false
	ca.ExtraExtensions = []pkix.Extension{{Id: []int{2, 5, 29, 19}, Critical: true, Value: []byte{0x30, 3, 1, 1, 0xff}}}
}

func TestTheCAIsJudged(t *testing.T) {
	endsIn := func(days int) func(*x509.Certificate) {
		return func(ca *x509.Certificate) { ca.NotAfter = time.Now().Add(time.Duration(days) * 24 * time.Hour) }
	}
	for want, change := range map[string]func(*x509.Certificate){
		`ok `:                                    endsIn(31),
		`warn .* its CA ends on \S+, in 29 days`: endsIn(29),
		`warn .* in 5 days.* => .* rotate .* update-kubeconfig`:  endsIn(5),
		`warn .* no key identifier, so strict clients .* Python`: withoutKeyIdentifier,
		`warn .* no key usage`: func(ca *x509.Certificate) { ca.KeyUsage = 0 },
		`warn .* in 5 days.*; also, its CA has no key identifier`: func(ca *x509.Certificate) { endsIn(5)(ca); withoutKeyIdentifier(ca) },
	} {
		w := newWorld(t)
		w.serveUnder(change)
		// A spare CA that ends within the hour signs nothing, so it does not count.
		signing, _ := base64.StdEncoding.DecodeString(w.cluster.CA)
		spare, _ := base64.StdEncoding.DecodeString(w.otherCA())
		w.entry.CertificateAuthorityData = base64.StdEncoding.EncodeToString(append(spare, signing...))
		report := w.examine()
		assert.Regexp(t, "^"+want, line(pick(report, "tls")))
		assert.False(t, report.Failed())
	}
}
