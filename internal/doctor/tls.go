package doctor

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

func checkTLS(p *probe.Probe) Check {
	greeting, err := p.Greeting()
	switch {
	case p.Server.TrustFault != nil:
		return found(Fail, "%v", p.ClusterError(p.Server.TrustFault)).advise(fix.RefreshCluster(p).After("correct it, or "))
	case p.IsPlainHTTP():
		return found(Skip, "the server is reached over plain HTTP")
	case err != nil:
		return tlsFault(p, err)
	case p.Cluster.Value.InsecureSkipTLSVerify:
		return found(Warn, "insecure-skip-tls-verify is set, so anyone on the way can pose as the cluster and take the token").
			advise(fix.RefreshCluster(p).After("remove it and trust the cluster's CA: "))
	}
	until := greeting.Certificate.NotAfter.Format(time.DateOnly)
	if !p.Server.HasAuthority() {
		return found(OK, "the system's roots trust the certificate, which is valid until %s", until)
	}
	if faults := authorityFaults(p, greeting.Chains); len(faults) > 0 {
		check := faults[0]
		for _, other := range faults[1:] {
			check.Detail += "; also, " + other.Detail
		}
		check.Detail = "this server's certificate is trusted, but " + check.Detail
		return check
	}
	check := found(OK, "the kubeconfig's CA trusts the certificate, which is valid until %s", until)
	if _, err := p.Listing(); probe.Unanswered(err) {
		check.Detail += "; whether EKS has a newer CA is not known, since " + awsSilent
	}
	return check
}

func tlsFault(p *probe.Probe, err error) Check {
	if wrong, ok := errors.AsType[x509.HostnameError](err); ok {
		name := "HOST"
		if listed, err := p.Listing(); err == nil {
			endpoint, _ := render.ParseEndpoint(listed.Endpoint)
			name = endpoint.Host
		}
		check := found(Fail, "the certificate is for %s, not for %s", firstFew(wrong.Certificate.DNSNames), wrong.Host).because("the certificate is for another name")
		return check.advise(fix.NameOwnHost(p, name))
	}
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); ok && invalid.Reason == x509.Expired {
		return found(Fail, "a certificate is outside its dates: %s", invalid.Detail).because("a certificate is outside its dates").
			advise(fix.SetClock().After("if this machine's clock is wrong, ").Then(fix.RefreshCluster(p).After("otherwise ")))
	}
	unverified, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return found(Fail, "the TLS handshake failed: %v", err).fix("check that the server's address and port are those of the API server")
	}

	check := found(Fail, "the certificate, issued by %q, is signed by an unknown authority", unverified.UnverifiedCertificates[0].Issuer)
	listed, lookUpErr := p.Listing()
	_, current := p.Authorities(listed.Info)
	switch {
	case !p.Server.HasAuthority():
		check.Detail += "; the cluster entry has no CA"
	case !p.ForEKS():
		check.Detail += "; the kubeconfig's CA may be stale"
	case lookUpErr != nil:
		check.Detail += fmt.Sprintf("; the kubeconfig's CA may be stale, but EKS could not be asked: %v", whyUnknown(lookUpErr))
	case trusts(current.Certificates, unverified.UnverifiedCertificates):
		check.Detail += "; the kubeconfig's CA is stale: " + cmp.Or(p.Rotation(), "the one that EKS has now trusts the certificate")
	default:
		check.Detail += "; the CA that EKS has does not trust it either, so something else answers in the cluster's place"
		return check.because("something else answers in the cluster's place").
			fix("have any proxy or firewall that inspects TLS let " + p.Server.URL.Hostname() + " pass untouched")
	}
	return check.because("the kubeconfig's CA does not trust the server").advise(fix.RefreshCluster(p))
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
