package doctor_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"net"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

const connectFromPython = `import socket, ssl, sys
host, port = sys.argv[2].split(":")
ssl.create_default_context(cafile=sys.argv[1]).wrap_socket(socket.create_connection((host, int(port))), server_hostname=host)`

func TestTLSWarnsOfACAExactlyWhenPythonRefusesIt(t *testing.T) {
	// Go adds a key identifier to any certificate that it knows to be a CA, so these say it in an extension of their own.
	ownConstraints := func(ca *x509.Certificate, critical bool) {
		ca.IsCA, ca.BasicConstraintsValid = false, false
		ca.ExtraExtensions = []pkix.Extension{{Id: []int{2, 5, 29, 19}, Critical: critical, Value: []byte{0x30, 3, 1, 1, 0xff}}}
	}
	for name, spoil := range map[string]func(ca, asIssuer *x509.Certificate){
		"nothing": func(_, _ *x509.Certificate) {},
		"no key identifiers": func(ca, asIssuer *x509.Certificate) {
			ownConstraints(ca, true)
			ca.SubjectKeyId, asIssuer.SubjectKeyId = nil, nil
		},
		"none in the server's":       func(_, asIssuer *x509.Certificate) { asIssuer.SubjectKeyId = nil },
		"no key usage":               func(ca, _ *x509.Certificate) { ca.KeyUsage = 0 },
		"constraints that are loose": func(ca, _ *x509.Certificate) { ownConstraints(ca, false) },
	} {
		t.Run(name, func(t *testing.T) {
			key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
			require.NoError(t, err)
			issue := func(template, parent *x509.Certificate) []byte {
				template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
				der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), key)
				require.NoError(t, err)
				return der
			}
			ca := x509.Certificate{
				Subject: pkix.Name{CommonName: "kubernetes"}, SubjectKeyId: []byte{1, 2, 3},
				IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
			}
			asIssuer := ca
			spoil(&ca, &asIssuer)
			authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issue(&ca, &ca)})
			leaf := issue(&x509.Certificate{Subject: pkix.Name{CommonName: "kube-apiserver"}, IPAddresses: []net.IP{{127, 0, 0, 1}}}, &asIssuer)

			p := newPatient(t)
			server := httptest.NewUnstartedServer(p.proxyToCluster())
			server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf}, PrivateKey: key}}}
			server.StartTLS()
			defer server.Close()
			p.serveAt(server.URL)
			p.record.CA = base64.StdEncoding.EncodeToString(authority)
			p.entry.CertificateAuthorityData = p.record.CA
			p.settle()

			python := p.Try(rig.Tool(t, "python"), "-c", connectFromPython, p.WriteFile("ca.pem", string(authority)), server.Listener.Addr().String())
			refused := strings.Contains(python.Stderr, "CERTIFICATE_VERIFY_FAILED")
			require.Equal(t, name != "nothing", refused, python)
			r := p.examine()
			assert.Regexp(t, map[bool]string{true: "^warn .* strict clients", false: "^ok "}[refused], r.of("tls"))
			assert.False(t, r.failed())
		})
	}
}
