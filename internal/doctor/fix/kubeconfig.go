package fix

import (
	"cmp"
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// notEKS stands in for each fix that would turn another cluster's context into an EKS one.
const notEKS = "have the tool that made this context write it again"

// NewEntriesCommand replaces the context's entries, for when they do not say who signs.
func NewEntriesCommand(p *probe.Probe) shell.Line {
	return paste(p, command("eksauth update-kubeconfig").
		flag("--name", cmp.Or(p.ARN.Name, "CLUSTER")).flag("--region", cmp.Or(p.Region(), "REGION")).
		flag("--alias", p.Context.Name).kubeconfig(p.Context.Path))
}

// NewEntries is NewEntriesCommand with its sentence.
func NewEntries(p *probe.Probe) Advice {
	switch {
	case !p.ForEKS():
		return Say(notEKS)
	case p.Synced != nil:
		return Say("let sync write the entries again:", syncCommand(p, false))
	}
	return Say("write the entries again, adding the --profile or --role-arn that you sign in with:", NewEntriesCommand(p))
}

// SetClusterCommand sets one field of the cluster entry.
func SetClusterCommand(p *probe.Probe, flag, value string) shell.Line {
	return paste(p, command("kubectl config set-cluster").flag(flag, value).kubeconfig(p.Cluster.Path).operand(p.Cluster.Name))
}

// changeEntry words a change to the cluster entry. For a Kubeconfig resource that is a change of its inputs, and a
// piped kubeconfig often is one's output.
func changeEntry(p *probe.Probe, inputs string, inFile Advice) Advice {
	const rule = " (a deployed Kubeconfig takes that change only under clusterIdentifierInUse, and without it the preview gives the steps)"
	switch {
	case p.Source.FromResource:
		return Say(inputs + rule)
	case p.Options.Piped != nil && p.ForEKS() && p.Synced == nil:
		return Say("if a Pulumi stack made this kubeconfig, " + inputs + rule + ".").Then(inFile.After("Otherwise, "))
	}
	return inFile
}

// RefreshCluster says how to take a cluster's current endpoint and CA without changing who signs.
func RefreshCluster(p *probe.Probe) Advice {
	return changeEntry(p, "give the Kubeconfig the cluster's current endpoint and certificateAuthorityData, or leave both out to have them looked up", refreshFile(p))
}

// NameOwnHost answers a certificate that is for the cluster's own host, and not for the one that is dialled.
func NameOwnHost(p *probe.Probe, host string) Advice {
	return changeEntry(p, "give the Kubeconfig the cluster's own endpoint, and put an alias or a tunnel in connectVia",
		Say("through an alias or a tunnel, name the cluster's own host:", SetClusterCommand(p, "--tls-server-name", host)))
}

func refreshFile(p *probe.Probe) Advice {
	switch {
	case !p.ForEKS():
		return Say(notEKS)
	case p.Synced != nil:
		return Say("let sync write the entries again:", syncCommand(p, false))
	}
	listed, _ := p.Listing()
	update := command("eksauth update-kubeconfig").
		flag("--name", cmp.Or(listed.Name, p.ARN.Name, p.Program.Name(), "CLUSTER")).
		flag("--region", cmp.Or(p.LikelyRegion(), p.ClusterRegion(), "REGION"))
	byHand := fmt.Sprintf("copy the current values into the cluster entry %q from the output of:", p.Cluster.Name)
	if profile := p.Options.LookupProfile; profile != "" { // The block's own identity may not be allowed to look.
		return Say(byHand, paste(p, update.flag("--profile", profile).arg("--dry-run")))
	}
	if p.HasRoleChain() {
		return Say(byHand, paste(p, update.flag("--profile", "PROFILE").arg("--dry-run")))
	}
	who := p.Signer
	update = update.flag("--profile", who.Profile).
		flag("--sso-session", who.SSOSession).flag("--sso-account", who.SSOAccount).flag("--sso-role", who.SSORole).
		flag("--role-arn", who.RoleARN).flag("--assume-role-arn", who.RoleARN)
	// AWS_PROFILE stays a variable: as a flag it would begin to win over exported keys.
	env := blockVariables(p, identity.NamesProfile, identity.LocatesFiles)
	if entry := p.Cluster.Value; !p.Rewritable() || entry.ProxyURL != "" || entry.TLSServerName != "" {
		return Say(byHand, paste(p, update.arg("--dry-run"), env...))
	}
	// Without its alias the user entry would take the cluster's ARN for a name, which another context's may have.
	return Say("write the entries again:", paste(p, update.flag("--authenticator", string(p.Program.Authenticator)).
		option("--cache", p.Program.Cache).option("--auto-login", p.Program.AutoLogin).
		flag("--alias", p.Context.Name).flag("--user-alias", p.User.Name).arg("--keep-context").kubeconfig(p.Context.Path), env...))
}

// syncCommand repeats the sync that wrote the context.
func syncCommand(p *probe.Probe, prune bool) shell.Line {
	env := assignments(p, blockVariables(p, identity.LocatesFiles))
	return fleet.CommandFor(*p.Synced, fileWord(p.Context.Path), prune).WithEnv(env...)
}

// RemoveContext answers a context whose cluster has been deleted.
func RemoveContext(p *probe.Probe) Advice {
	switch {
	case p.Source.FromResource:
		return Say("give the Kubeconfig a cluster that exists")
	case p.Synced != nil:
		return Say("let sync --prune remove the contexts of deleted clusters:", syncCommand(p, true))
	}
	return Say("remove the context (`eksauth sync --prune` does that only for those that sync wrote):",
		paste(p, command("kubectl config delete-context").kubeconfig(p.Context.Path).operand(p.Context.Name)))
}

// SignForName answers a token that is signed for another name than the cluster has.
func SignForName(p *probe.Probe, name string) Advice {
	if p.Source.FromResource {
		return Say(fmt.Sprintf("set the Kubeconfig's clusterName (or outpostClusterId) to %q", name))
	}
	if p.Program.NameInToken() == "" {
		return Say(fmt.Sprintf("have the token signed for %q", name))
	}
	return RefreshCluster(p).After(fmt.Sprintf("change %q to %q in the args of the user entry %q in %s, or ", p.Program.NameInToken(), name, p.User.Name, p.User.Path))
}

// ReachPrivateEndpoint answers a server that only its own VPC can reach.
func ReachPrivateEndpoint(p *probe.Probe) Advice {
	return changeEntry(p, "set the Kubeconfig's proxyUrl or connectVia",
		Say("go through a proxy in the VPC:", SetClusterCommand(p, "--proxy-url", "socks5://localhost:1080"))).
		After("connect from inside the cluster's VPC or over a VPN, or ")
}

// FirstContextCommand adds a context to a file that has none. With no path, it goes where kubectl looks.
func FirstContextCommand(p *probe.Probe, path string) shell.Line {
	return paste(p, command("eksauth update-kubeconfig --name CLUSTER --region REGION").kubeconfig(path))
}

// UseContextCommand makes a context the current one.
func UseContextCommand(p *probe.Probe, name, path string) shell.Line {
	return paste(p, command("kubectl config use-context").kubeconfig(path).operand(name))
}

// RotateAuthority answers a CA that the cluster itself has to replace.
func RotateAuthority(p *probe.Probe) Advice {
	if !p.ForEKS() {
		return Say("have the cluster's owner give it a new CA, and then " + notEKS)
	}
	return RefreshCluster(p).After("have the cluster's owner rotate its CA in EKS. Once EKS has the new CA, ")
}
