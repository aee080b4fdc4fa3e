package awstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// StartProxy starts an HTTPS proxy that ends TLS itself and hands each call to the stand-in, for a client that must
// believe it is talking to AWS's own hosts. It refuses every other host, but for those of AddCompanyAddress, and forwards nothing. It writes its CA into dir,
// and returns the variables to use in place of Env. A stand-in has one proxy.
func (s *Server) StartProxy(dir string) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.proxy != nil {
		return nil, errors.New("the proxy is already running")
	}
	ca, err := newCertificate(&x509.Certificate{
		Subject: pkix.Name{CommonName: "awstest"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return nil, err
	}
	bundle := filepath.Join(dir, "awstest-ca.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw}), 0o600); err != nil {
		return nil, err
	}
	listener, err := listen()
	if err != nil {
		return nil, err
	}
	s.proxy = serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.tunnel(w, r, ca) }))
	return append(s.MetadataOffEnv(),
		"HTTPS_PROXY=http://"+listener.Addr().String(), "NO_PROXY=127.0.0.1,localhost", "AWS_CA_BUNDLE="+bundle), nil
}

func (s *Server) tunnel(w http.ResponseWriter, r *http.Request, ca *tls.Certificate) {
	host := r.URL.Hostname()
	if r.Method != http.MethodConnect || !isAWSHost(host) && !s.isCompanyAddress(host) {
		http.Error(w, "this proxy serves only the stand-in for AWS", http.StatusForbidden)
		return
	}
	leaf, err := newCertificate(&x509.Certificate{
		Subject: pkix.Name{CommonName: host}, DNSNames: []string{host},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, ca)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	standIn, err := new(net.Dialer).DialContext(r.Context(), "tcp", s.addr)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		_ = standIn.Close()
		return
	}
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // A failure shows in the copying below.
	client := tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{*leaf}, MinVersion: tls.VersionTLS12})
	var copying sync.WaitGroup
	for _, pair := range [][2]net.Conn{{client, standIn}, {standIn, client}} {
		copying.Go(func() {
			_, _ = io.Copy(pair[0], pair[1])
			_ = pair[0].Close()
		})
	}
	copying.Wait()
}

func isAWSHost(host string) bool {
	return slices.ContainsFunc([]string{
		".amazonaws.com", ".api.aws", ".signin.aws.amazon.com", ".signin.aws",
		".amazonaws.com.cn", ".amazonwebservices.com.cn", ".amazonaws.eu",
		".amazonwebservices.eu", ".c2s.ic.gov", ".sc2s.sgov.gov", ".cloud.adc-e.uk", ".csp.hci.ic.gov",
	}, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

// newCertificate makes a certificate signed by issuer, or by itself if issuer is nil.
func newCertificate(template *x509.Certificate, issuer *tls.Certificate) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
