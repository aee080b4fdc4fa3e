package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"net"
	"time"
)

// Authority is a throwaway CA.
type Authority struct {
	// PEM is its certificate.
	PEM string

	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// NewAuthority makes a CA.
func NewAuthority(tb TB) *Authority {
	tb.Helper()
	a := &Authority{}
	a.certificate, a.key = a.sign(tb, &x509.Certificate{
		Subject: pkix.Name{CommonName: "kubernetes"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	})
	a.PEM = toPEM("CERTIFICATE", a.certificate.Raw)
	return a
}

// Base64 returns the certificate as EKS gives it.
func (a *Authority) Base64() string {
	return base64.StdEncoding.EncodeToString([]byte(a.PEM))
}

// Issue returns a serving certificate and its key, as PEM, for loopback and any other names given.
func (a *Authority) Issue(tb TB, names ...string) (certificatePEM, keyPEM string) {
	tb.Helper()
	certificate, key := a.sign(tb, &x509.Certificate{
		Subject: pkix.Name{CommonName: "kube-apiserver"}, DNSNames: append(names, "localhost"), IPAddresses: []net.IP{{127, 0, 0, 1}},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	})
	der, err := x509.MarshalECPrivateKey(key)
	must(tb, err)
	return toPEM("CERTIFICATE", certificate.Raw), toPEM("EC PRIVATE KEY", der)
}

// sign makes a key and its certificate, which is self-signed if the CA has none yet.
func (a *Authority) sign(tb TB, template *x509.Certificate) (*x509.Certificate, *ecdsa.PrivateKey) {
	tb.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(tb, err)
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	parent, parentKey := a.certificate, a.key
	if parent == nil {
		parent, parentKey = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, parentKey)
	must(tb, err)
	certificate, err := x509.ParseCertificate(der)
	must(tb, err)
	return certificate, key
}

func toPEM(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
