package doctor

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

// greeting makes a request with no token, which shows whether the server can be reached and trusted.
func (e *exam) greeting() (apiserver.Greeting, error) {
	return e.seen.greeting.get(func() (apiserver.Greeting, error) {
		ctx, cancel := e.requestContext()
		defer cancel()
		return e.server.Greet(ctx, apiserver.Credential{Certificate: e.static.Certificate})
	})
}

// isTLSFault reports whether the server answered the handshake, and the answer would not do.
func isTLSFault(err error) bool {
	unreached, ok := errors.AsType[*apiserver.ReachError](err)
	if !ok || unreached.Stage < apiserver.Handshaking {
		return false
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted || errors.Is(err, http.ErrSchemeMismatch) || strings.Contains(err.Error(), "tls: ")
}

// route names the server, and the proxy if there is one.
func (e *exam) route() string {
	if proxy := e.server.Proxy; proxy != nil {
		return fmt.Sprintf("%s through the proxy %s://%s (%s)", e.server.URL.Host, proxy.Scheme, proxy.Host, e.proxySetting())
	}
	return e.server.URL.Host
}

func (e *exam) proxySetting() string {
	if e.cluster.Value.ProxyURL != "" {
		return "proxy-url"
	}
	return "HTTPS_PROXY"
}

func (e *exam) checkEndpoint() Check {
	switch {
	case e.server.AddressFault != nil:
		return found(Fail, "%v", e.clusterError(e.server.AddressFault)).fix("correct it, or " + e.refreshFix())
	case e.server.TrustFault != nil:
		return found(Skip, "not dialled, as kubectl would stop at the fault that the tls check shows")
	case e.isPlainHTTP() && e.accepted(): // as behind kubectl proxy
		return found(OK, "%s answers over plain HTTP, and needs no credential", e.route())
	case e.isPlainHTTP():
		secured := *e.server.URL
		secured.Scheme = "https"
		return found(Fail, "the server in the cluster entry %q does not start with https://, so kubectl uses no TLS and sends no credential", e.cluster.Name).
			fix("write it with https://:", e.setClusterCommand("--server", secured.String()))
	}
	_, err := e.greeting()
	listed, lookUpErr := e.listing()
	unreached, failed := errors.AsType[*apiserver.ReachError](err)
	switch {
	// A proxy also fails for a host that is gone, but only an EKS host can be known to be.
	case failed && unreached.Stage == apiserver.AtProxy && (!listed.elsewhere || e.hostRegion() == ""):
		return e.proxyFault(unreached)
	case listed.elsewhere:
		return e.movedFault(listed, unreached)
	case !failed || isTLSFault(err):
		return found(OK, "%s answers", e.route())
	}

	check := found(Fail, "%s", e.symptom(unreached))
	host := e.server.URL.Hostname()
	dialled := unreached.Address
	switch {
	case listed.Status != "" && !listed.Running():
		check.Detail += fmt.Sprintf("; EKS says that cluster %q is %s", listed.Name, listed.Status)
		return check.fix("use a cluster that is ACTIVE")
	case e.cluster.Value.TLSServerName != "" && e.server.Proxy == nil && (host == "localhost" || dialled.IsLoopback()):
		return check.fix(fmt.Sprintf("start the tunnel from %s to %s", e.server.URL.Host, e.cluster.Value.TLSServerName))
	case listed.PrivateOnly || dialled.IsPrivate():
		if listed.PrivateOnly {
			check.Detail += "; EKS says that the cluster's endpoint is private only"
		} else {
			check.Detail += fmt.Sprintf("; %s is a private address", dialled)
		}
		return check.fix(e.privateFix())
	case errors.Is(lookUpErr, eksapi.ErrNotFound):
		check.Detail += fmt.Sprintf("; %v, so it may have been deleted", lookUpErr)
		return check.fix("see which clusters these credentials have:",
			e.pasteWithAWSFiles(command("aws eks list-clusters").flag("--region", cmp.Or(e.statedRegion(), e.signing.region)).flag("--profile", e.profile())))
	case unreached.Stage == apiserver.Resolving:
		return check.fix("check the name and this machine's DNS. If the cluster was created again it has a new endpoint, so " + e.refreshFix())
	case len(listed.PublicAccessCIDRs) > 0 && !slices.Contains(listed.PublicAccessCIDRs, "0.0.0.0/0"):
		check.Detail += "; EKS admits only " + firstFew(listed.PublicAccessCIDRs)
		return check.fix("connect from one of those networks, or add this machine's public address to the cluster's publicAccessCidrs")
	default:
		return check.fix("check that the cluster is up, and that no firewall, VPN, tunnel or proxy on the way drops the traffic")
	}
}

// symptom says in plain words how a request ended.
func (e *exam) symptom(unreached *apiserver.ReachError) string {
	switch {
	case unreached.Stage == apiserver.Resolving:
		return fmt.Sprintf("DNS does not resolve %s: %v", e.server.URL.Hostname(), unreached)
	case unreached.Timeout() && unreached.Stage >= apiserver.Handshaking:
		return fmt.Sprintf("%s accepted the connection but gave no answer within %s", e.route(), e.options.requestTimeout())
	case unreached.Timeout():
		return fmt.Sprintf("connecting to %s timed out after %s", e.route(), e.options.requestTimeout())
	default:
		return fmt.Sprintf("%s cannot be reached: %v", e.route(), unreached)
	}
}

func (e *exam) privateFix() string {
	if e.source.fromResource {
		return "run from inside the cluster's VPC or over a VPN, or set the Kubeconfig's proxyUrl or connectVia"
	}
	return "connect from inside the cluster's VPC or over a VPN, or go through a proxy there:\n" +
		e.setClusterCommand("--proxy-url", "socks5://localhost:1080")
}

func (e *exam) proxyFault(unreached *apiserver.ReachError) Check {
	check := found(Fail, "%s", e.symptom(unreached))
	switch {
	case strings.Contains(unreached.Error(), "it answered 407"):
		return check.fix("put the proxy's user and password in " + e.proxySetting())
	case e.cluster.Value.ProxyURL != "":
		return check.fix("start the proxy and let it reach the cluster, or correct the cluster entry's proxy-url")
	default:
		hosts := strings.TrimPrefix(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))+","+e.server.URL.Hostname(), ",")
		return check.fix("correct HTTPS_PROXY, or go around the proxy:", e.paste(command("export").arg("NO_PROXY="+hosts)))
	}
}

// movedFault reports a cluster that EKS has at another endpoint than the kubeconfig does.
func (e *exam) movedFault(listed listing, unreached *apiserver.ReachError) Check {
	check := found(Warn, "%s answers, but", e.route())
	if unreached != nil {
		check = found(Fail, "%s;", e.symptom(unreached))
	}
	if err := listed.Reachable(); err != nil {
		check.Detail += " " + err.Error()
		return check.fix("once EKS gives the cluster an endpoint, " + e.refreshFix())
	}
	check.Detail += fmt.Sprintf(" EKS has %s at %s, so the cluster was re-created", listed.ARN, listed.Endpoint)
	if e.hostRegion() == "" {
		check.Detail += ", or the server is an alias that no longer leads to it"
	}
	if e.arn.ARN == "" {
		check.Detail += ", or these credentials are for another account with a cluster of the same name"
	}
	return check.fix("if that is the cluster you mean, " + e.refreshFix())
}
