package doctor

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// isTLSFault reports whether the server answered the handshake, and the answer would not do.
func isTLSFault(err error) bool {
	unreached, ok := errors.AsType[*apiserver.ReachError](err)
	if !ok || unreached.Stage < apiserver.Handshaking {
		return false
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(err.Error(), "tls: ")
}

func checkEndpoint(p *probe.Probe) Check {
	switch {
	case p.Server.AddressFault != nil:
		return found(Fail, "%v", p.ClusterError(p.Server.AddressFault)).advise(fix.RefreshCluster(p).After("correct it, or "))
	case p.Server.TrustFault != nil:
		return found(Skip, "not dialled, as kubectl would stop at the fault that the tls check shows")
	case p.IsPlainHTTP() && p.Accepted(): // as behind kubectl proxy
		return found(OK, "%s answers over plain HTTP, and needs no credential", p.Route())
	case p.IsPlainHTTP():
		secured := *p.Server.URL
		secured.Scheme = "https"
		return found(Fail, "the server in the cluster entry %q does not start with https://, so kubectl uses no TLS and sends no credential", p.Cluster.Name).
			fix("write it with https://:", fix.SetClusterCommand(p, "--server", secured.String()))
	}
	_, err := p.Greeting()
	listed, lookUpErr := p.Listing()
	unreached, failed := errors.AsType[*apiserver.ReachError](err)
	switch {
	case errors.Is(lookUpErr, probe.ErrDeleted):
		return deletedFault(p, unreached)
	// A proxy also fails for a host that is gone, but only an EKS host can be known to be.
	case failed && unreached.Stage == apiserver.AtProxy && (!listed.Elsewhere || p.HostRegion() == ""):
		return proxyFault(p, unreached)
	case listed.Elsewhere:
		return movedFault(p, listed, unreached)
	case !failed || isTLSFault(err):
		return found(OK, "%s answers", p.Route())
	}
	return unreachedFault(p, unreached)
}

// unreachedFault looks for the reason why a server gives no answer.
func unreachedFault(p *probe.Probe, unreached *apiserver.ReachError) Check {
	listed, lookUpErr := p.Listing()
	check := found(Fail, "%s", symptom(p, unreached))
	if probe.Unanswered(lookUpErr) {
		check.Detail += fmt.Sprintf("; EKS could not be asked why, since %v", whyUnknown(lookUpErr))
	}
	host, dialled := p.Server.URL.Hostname(), unreached.Address
	switch {
	case listed.Status != "" && !listed.Running():
		check.Detail += fmt.Sprintf("; EKS says that cluster %q is %s", listed.Name, listed.Status)
		return check.because("the cluster is " + listed.Status).fix("use a cluster that is ACTIVE")
	case p.Cluster.Value.TLSServerName != "" && p.Server.Proxy == nil && (host == "localhost" || dialled.IsLoopback()):
		return check.because("the tunnel is down").fix(fmt.Sprintf("start the tunnel from %s to %s", p.Server.URL.Host, p.Cluster.Value.TLSServerName))
	case listed.PrivateOnly:
		check.Detail += "; EKS says that the cluster's endpoint is private only"
		return check.because("the endpoint is private").advise(fix.ReachPrivateEndpoint(p))
	case dialled.IsPrivate() && p.ForEKS():
		check.Detail += fmt.Sprintf("; %s is a private address", dialled)
		return check.because("the endpoint is private").advise(fix.ReachPrivateEndpoint(p))
	case errors.Is(lookUpErr, eksapi.ErrNotFound):
		check.Detail += fmt.Sprintf("; %v, so it may have been deleted", lookUpErr)
		return check.because("the cluster may have been deleted").advise(fix.ListClusters(p))
	case unreached.Stage == apiserver.Resolving && lookUpErr == nil:
		check.Detail += "; EKS has the cluster at this endpoint"
		return check.because("DNS does not resolve the server").fix("check this machine's DNS, and any VPN that changes it")
	case unreached.Stage == apiserver.Resolving:
		return check.because("DNS does not resolve the server").
			advise(fix.RefreshCluster(p).After("check the name and this machine's DNS. If the cluster was created again it has a new endpoint, so "))
	case len(listed.PublicAccessCIDRs) > 0 && !slices.Contains(listed.PublicAccessCIDRs, "0.0.0.0/0"):
		check.Detail += "; EKS admits only " + firstFew(listed.PublicAccessCIDRs)
		return check.because("the endpoint admits only some networks").
			fix("connect from one of those networks, or add this machine's public address to the cluster's publicAccessCidrs")
	default:
		return check.because("the server cannot be reached").
			fix("check that the cluster is up, and that no firewall, VPN, tunnel or proxy on the way drops the traffic")
	}
}

// deletedFault reports a cluster that its own account no longer has.
func deletedFault(p *probe.Probe, unreached *apiserver.ReachError) Check {
	check := found(Warn, "%s answers, but EKS says that %s has been deleted", p.Route(), p.ARN.ARN)
	if unreached != nil {
		check = found(Fail, "%s; EKS says that %s has been deleted", symptom(p, unreached), p.ARN.ARN)
	}
	check.cause = "the cluster has been deleted"
	if p.Synced == nil {
		check.cause += ", and sync did not write the context"
	}
	return check.advise(fix.RemoveContext(p))
}

// symptom says in plain words how a request ended.
func symptom(p *probe.Probe, unreached *apiserver.ReachError) string {
	switch {
	case unreached.Stage == apiserver.Resolving:
		return fmt.Sprintf("DNS does not resolve %s: %v", p.Server.URL.Hostname(), unreached)
	case unreached.Timeout() && unreached.Stage >= apiserver.Handshaking:
		return fmt.Sprintf("%s accepted the connection but gave no answer within %s", p.Route(), p.Options.RequestTimeout())
	case unreached.Timeout():
		return fmt.Sprintf("connecting to %s timed out after %s", p.Route(), p.Options.RequestTimeout())
	default:
		return fmt.Sprintf("%s cannot be reached: %v", p.Route(), unreached)
	}
}

func proxyFault(p *probe.Probe, unreached *apiserver.ReachError) Check {
	check := found(Fail, "%s", symptom(p, unreached)).because("the proxy does not lead to the server")
	switch {
	case strings.Contains(unreached.Error(), "it answered 407"):
		return check.fix("put the proxy's user and password in " + p.ProxySetting())
	case p.Cluster.Value.ProxyURL != "":
		return check.fix("start the proxy and let it reach the cluster, or correct the cluster entry's proxy-url")
	default:
		return check.advise(fix.BypassProxy(p))
	}
}

// movedFault reports a cluster that EKS has at another endpoint than the kubeconfig does.
func movedFault(p *probe.Probe, listed probe.Listing, unreached *apiserver.ReachError) Check {
	check := found(Warn, "%s answers, but", p.Route())
	if unreached != nil {
		check = found(Fail, "%s;", symptom(p, unreached))
	}
	if err := listed.Reachable(); err != nil {
		check.Detail += " " + err.Error()
		return check.because("the cluster has no endpoint").advise(fix.RefreshCluster(p).After("once EKS gives the cluster an endpoint, "))
	}
	check.Detail += fmt.Sprintf(" EKS has %s at %s, so the cluster was re-created", listed.ARN, listed.Endpoint)
	if p.HostRegion() == "" {
		check.Detail += ", or the server is an alias that no longer leads to it"
	}
	if p.ARN.ARN == "" {
		check.Detail += ", or these credentials are for another account with a cluster of the same name"
	}
	return check.because("the cluster has a new endpoint").advise(fix.RefreshCluster(p).After("if that is the cluster you mean, "))
}
