package fix

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// RepairCommand mends the user's file.
func RepairCommand(p *probe.Probe, flags ...string) string {
	return paste(p, command("eksauth repair --write").arg(flags...).arg(fileWord(p.User.Path)))
}

// NewEntriesCommand replaces the context's entries, for when they do not say who signs.
func NewEntriesCommand(p *probe.Probe) string {
	return paste(p, command("eksauth update-kubeconfig").
		flag("--name", cmp.Or(p.ARN.Name, "CLUSTER")).flag("--region", cmp.Or(p.StatedRegion(), "REGION")).
		flag("--alias", p.Context.Name).kubeconfig(p.Context.Path))
}

// NewEntries is NewEntriesCommand with its sentence.
func NewEntries(p *probe.Probe) string {
	return "write the entries again, adding the --profile or --role-arn that you sign in with:\n" + NewEntriesCommand(p)
}

// SetClusterCommand sets one field of the cluster entry.
func SetClusterCommand(p *probe.Probe, flag, value string) string {
	w := command("kubectl config set-cluster")
	if strings.HasPrefix(p.Cluster.Name, "-") {
		return paste(p, w.flag(flag, value).kubeconfig(p.Cluster.Path).arg("--", p.Cluster.Name))
	}
	return paste(p, w.arg(p.Cluster.Name).flag(flag, value).kubeconfig(p.Cluster.Path))
}

// OrSwitchToEksauth adds to a fix the way out that replaces the token program altogether, where there is one.
func OrSwitchToEksauth(p *probe.Probe, fix string) string {
	switch {
	case !p.Program.Known() || p.Program.Authenticator.IsOurs():
		return fix
	case p.Source.FromResource:
		return fix + `, or set the Kubeconfig's authenticator to "eksauth" or "pulumi"`
	default:
		return fix + ", or let eksauth sign in its place:\n" + RepairCommand(p, "--authenticator", "eksauth")
	}
}

// RefreshCluster says how to take a cluster's current endpoint and CA without changing who signs.
func RefreshCluster(p *probe.Probe) string {
	if p.Source.FromResource {
		return "give the Kubeconfig the cluster's current endpoint and certificateAuthorityData (or set followCaRotation), after an update that gives the Kubernetes provider clusterIdentifier"
	}
	listed, _ := p.Listing()
	id, region := p.Signer, cmp.Or(p.ClusterRegion(), p.Program.BlockRegion(), "REGION")
	if id.SSOSession != "" {
		return "run again the sync that wrote the entries, with any --context-name that it had:\n" + pasteWithAWSFiles(p, command("eksauth sync").
			flag("--sso-session", id.SSOSession).flag("--account", id.SSOAccount).flag("--sso-role", id.SSORole).
			flag("--region", region).kubeconfig(p.Context.Path))
	}
	update := command("eksauth update-kubeconfig").
		flag("--name", cmp.Or(listed.Name, p.ARN.Name, p.Program.Name(), "CLUSTER")).flag("--region", region).
		flag("--profile", id.Profile).flag("--role-arn", id.RoleARN).flag("--assume-role-arn", id.RoleARN)
	// AWS_PROFILE stays a variable: as a flag it would begin to win over exported keys.
	env := blockVariables(p, identity.NamesProfile, identity.LocatesFiles)
	if entry := p.Cluster.Value; !p.Program.Rewritable() || entry.ProxyURL != "" || entry.TLSServerName != "" {
		return fmt.Sprintf("copy the current values into the cluster entry %q from the output of:\n%s", p.Cluster.Name, paste(p, update.arg("--dry-run"), env...))
	}
	// Without its alias the user entry would take the cluster's ARN for a name, which another context's may have.
	return "write the entries again:\n" + paste(p, update.flag("--authenticator", string(p.Program.Authenticator)).
		flag("--alias", p.Context.Name).flag("--user-alias", p.User.Name).arg("--keep-context").kubeconfig(p.Context.Path), env...)
}

// SignForName answers a token that is signed for another name than the cluster has.
func SignForName(p *probe.Probe, name string) string {
	if p.Source.FromResource {
		return fmt.Sprintf("set the Kubeconfig's clusterName (or outpostClusterId) to %q", name)
	}
	if p.Program.NameInToken() == "" {
		return fmt.Sprintf("have the token signed for %q", name)
	}
	return fmt.Sprintf("change %q to %q in the args of the user entry %q in %s, or %s", p.Program.NameInToken(), name, p.User.Name, p.User.Path, RefreshCluster(p))
}

// AddRegion answers an exec block with no region.
func AddRegion(p *probe.Probe) string {
	region := cmp.Or(p.ClusterRegion(), "REGION")
	switch {
	case !p.Program.Known() || p.Source.FromResource:
		return "give the token program --region " + region
	case p.StatedRegion() != "":
		return "add the cluster's region:\n" + RepairCommand(p)
	default:
		return "add the cluster's region:\n" + RepairCommand(p, "--region", region)
	}
}

// ReachPrivateEndpoint answers a server that only its own VPC can reach.
func ReachPrivateEndpoint(p *probe.Probe) string {
	if p.Source.FromResource {
		return "run from inside the cluster's VPC or over a VPN, or set the Kubeconfig's proxyUrl or connectVia"
	}
	return "connect from inside the cluster's VPC or over a VPN, or go through a proxy there:\n" +
		SetClusterCommand(p, "--proxy-url", "socks5://localhost:1080")
}

// FirstContextCommand adds a context to a file that has none. With no path, it goes where kubectl looks.
func FirstContextCommand(p *probe.Probe, path string) string {
	return paste(p, command("eksauth update-kubeconfig --name CLUSTER --region REGION").kubeconfig(path))
}

// UseContextCommand makes a context the current one.
func UseContextCommand(p *probe.Probe, name, path string) string {
	return paste(p, command("kubectl config use-context").arg(name).kubeconfig(path))
}
