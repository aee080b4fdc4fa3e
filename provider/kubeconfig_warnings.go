package provider

import (
	"context"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// A Kubeconfig cannot see the Kubernetes provider that uses it, so its warnings end with the command that can.
const auditCommand = audit.PreviewCommand + " | eksauth audit"

// warnOfSameCluster warns of a new endpoint, unless it is proved to belong to another cluster.
func warnOfSameCluster(ctx context.Context, in, last values[kubeconfigInputs]) {
	if in.V.Endpoint == "" { // It is not known yet. The update asks again when it is.
		return
	}
	var doubt string
	switch render.CompareClusters(destinationOf(last), destinationOf(in)) {
	case render.DifferentClusters:
		return
	case render.SameCluster:
		doubt = "looks like the same cluster"
	case render.MaybeSameCluster:
		doubt = "may be the same cluster, behind a gateway or another name"
	}
	warn(ctx, "the endpoint changes, but this %s. If it is, Pulumi replaces the Kubernetes provider, and its objects may be deleted "+
		"even with clusterIdentifier. To reach the same cluster at another address, keep endpoint as it was and set connectVia. "+
		"To check, run: %s", doubt, auditCommand)
}

func destinationOf(in values[kubeconfigInputs]) render.Destination {
	destination := render.Destination{Entry: in.V.Entry()}
	if !in.unknown("clusterName", "outpostClusterId") {
		destination.SignedName = in.V.SignedName()
	}
	return destination
}

// followsCA reports whether the program leaves the CA to a look-up, and takes each new one.
func followsCA(given values[kubeconfigInputs]) bool {
	return given.V.FollowCARotation && !given.given(caData) && !given.V.SystemTrust && !given.unknown("systemTrust")
}

// warnOfEntryChange warns when the cluster entry changes although the endpoint stays. It says nothing of a CA that
// followCaRotation takes: whoever sets that input has been told to set clusterIdentifier first.
func warnOfEntryChange(ctx context.Context, in values[kubeconfigInputs], stored kubeconfigOutputs, followsCA bool) {
	config, ok := stored.config()
	if !ok {
		return
	}
	old, now, pending := config.Clusters[0].Cluster, in.V.Entry(), withPendingUnknown(in)
	var changed []string
	change := "possible change"
	compare := func(part, before, after string, inputs ...string) {
		if pending.unknown(inputs...) {
			changed = append(changed, part)
		} else if before != after {
			changed, change = append(changed, part), "change"
		}
	}
	compare("address", old.Server, now.Server, "connectVia")
	if !followsCA || old.CertificateAuthorityData == "" { // A first CA is not a rotation.
		compare("CA", old.CertificateAuthorityData, now.CertificateAuthorityData, caData, "systemTrust")
	}
	compare("TLS name", old.TLSServerName, now.TLSServerName, "tlsServerName", "connectVia")
	compare("proxy", old.ProxyURL, now.ProxyURL, "proxyUrl")
	if len(changed) > 0 {
		warn(ctx, "if your Kubernetes provider got clusterIdentifier in an earlier update and keeps it, this %s to the cluster "+
			"entry (%s) is safe. If not, Pulumi replaces that provider and its workloads may be deleted; to check, run: %s",
			change, strings.Join(changed, ", "), auditCommand)
	}
}
