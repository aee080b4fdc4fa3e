package render

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const pemStart = "-----BEGIN"

// Authority is the certificates that a cluster's serving certificate must chain to.
type Authority struct {
	// Base64 encodes the PEM text byte for byte. The Kubernetes provider compares those bytes, so
	// tidying them would replace workloads.
	Base64       string
	Certificates []*x509.Certificate
}

// ParseAuthority parses one or more PEM certificates, plain or in base64.
func ParseAuthority(text string) (Authority, error) {
	const fix = "give the cluster's certificateAuthority.data, or its certificates as PEM"
	data, ok := pemText(text)
	if !ok {
		return Authority{}, problem.New("is neither PEM nor PEM in base64", fix)
	}
	authority := Authority{Base64: base64.StdEncoding.EncodeToString(data)}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			return Authority{}, problem.New("holds something other than certificates, such as a private key", fix)
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			return Authority{}, problem.New("holds a damaged certificate", fix)
		}
		authority.Certificates = append(authority.Certificates, certificate)
	}
	// pem.Decode passes over what it cannot read, and so would kubectl.
	if len(authority.Certificates) != bytes.Count(data, []byte(pemStart)) {
		return Authority{}, problem.New("holds a certificate that is cut short, indented or on one line", fix)
	}
	return authority, nil
}

func pemText(text string) (data []byte, ok bool) {
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.Contains(text, pemStart) {
		return []byte(text), true
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.Join(strings.Fields(text), ""), "="))
	return data, err == nil && bytes.Contains(data, []byte(pemStart))
}

// Overlaps reports whether a certificate is in both.
func (a Authority) Overlaps(other Authority) bool {
	return slices.ContainsFunc(a.Certificates, func(certificate *x509.Certificate) bool {
		return slices.ContainsFunc(other.Certificates, certificate.Equal)
	})
}
