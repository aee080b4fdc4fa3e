package doctor

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/rotation"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

func (e *exam) checkTLS() Check {
	greeting, err := e.greeting()
	switch {
	case e.server.TrustFault != nil:
		return found(Fail, "%v", e.clusterError(e.server.TrustFault)).fix("correct it, or " + e.refreshFix())
	case e.isPlainHTTP():
		return found(Skip, "the server is reached over plain HTTP")
	case err != nil:
		return e.tlsFault(err)
	case e.cluster.Value.InsecureSkipTLSVerify:
		return found(Warn, "insecure-skip-tls-verify is set, so anyone on the way can pose as the cluster and take the token").
			fix("remove it and trust the cluster's CA: " + e.refreshFix())
	}
	until := greeting.Certificate.NotAfter.Format(time.DateOnly)
	if !e.server.HasAuthority() {
		return found(OK, "the system's roots trust the certificate, which is valid until %s", until)
	}
	if news := e.rotation(); news != "" {
		return found(Warn, "this server's certificate is trusted, but %s", news).fix(e.refreshFix())
	}
	return found(OK, "the kubeconfig's CA trusts the certificate, which is valid until %s", until)
}

// rotation says, in the words of the Kubeconfig resource, how the entry's CA is behind EKS's. It is "" if it is not.
func (e *exam) rotation() string {
	listed, err := e.listing()
	if err != nil || listed.elsewhere {
		return ""
	}
	kept, current := e.authorities(listed.Info)
	standing := rotation.Compare(kept, current)
	if !standing.Behind() {
		return ""
	}
	ctx, cancel := e.requestContext()
	defer cancel()
	authorities, _ := listed.eks.CertificateAuthorities(ctx, listed.Name) // Without them, the text gives no date.
	text, _ := standing.Explain(authorities)
	return text
}

func (e *exam) tlsFault(err error) Check {
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		name := "HOST"
		if listed, err := e.listing(); err == nil {
			endpoint, _ := render.ParseEndpoint(listed.Endpoint)
			name = endpoint.Host
		}
		check := found(Fail, "the certificate is for %s, not for %s", firstFew(wrong.Certificate.DNSNames), wrong.Host)
		if e.source.fromResource {
			return check.fix("give the Kubeconfig the cluster's own endpoint, and put an alias or a tunnel in connectVia")
		}
		return check.fix("through an alias or a tunnel, name the cluster's own host:",
			e.setClusterCommand("--tls-server-name", name))
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return found(Fail, "a certificate is outside its dates: %s", invalid.Detail).
			fix("if this machine's clock is wrong, "+clockFix(), "otherwise "+e.refreshFix())
	}
	unverified, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return found(Fail, "the TLS handshake failed: %v", err).fix("check that the server's address and port are those of the API server")
	}

	check := found(Fail, "the certificate, issued by %q, is signed by an unknown authority", unverified.UnverifiedCertificates[0].Issuer)
	listed, lookUpErr := e.listing()
	_, current := e.authorities(listed.Info)
	switch {
	case !e.server.HasAuthority():
		check.Detail += "; the cluster entry has no CA"
	case lookUpErr != nil:
		check.Detail += fmt.Sprintf("; the kubeconfig's CA may be stale, but EKS could not be asked: %v", lookUpErr)
	case trusts(current.Certificates, unverified.UnverifiedCertificates):
		check.Detail += "; the kubeconfig's CA is stale: " + cmp.Or(e.rotation(), "the one that EKS has now trusts the certificate")
	default:
		check.Detail += "; the CA that EKS has does not trust it either, so something else answers in the cluster's place"
		return check.fix("have any proxy or firewall that inspects TLS let " + e.server.URL.Hostname() + " pass untouched")
	}
	return check.fix(e.refreshFix())
}

func trusts(roots, chain []*x509.Certificate) bool {
	options := x509.VerifyOptions{Roots: x509.NewCertPool(), Intermediates: x509.NewCertPool()}
	for _, root := range roots {
		options.Roots.AddCert(root)
	}
	for _, intermediate := range chain[1:] {
		options.Intermediates.AddCert(intermediate)
	}
	_, err := chain[0].Verify(options)
	return err == nil
}
