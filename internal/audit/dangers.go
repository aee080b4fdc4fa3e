package audit

import (
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
	"github.com/pulumieksauth/pulumi-eksauth/internal/repair"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// dangers returns what endangers a stored provider's workloads. forEKS is false only if the provider is plainly for another cluster.
func (p *provider) dangers(now time.Time) (findings []Finding, forEKS bool) {
	if p.unreadable() != nil {
		f := finding(Warn, notRead, "its kubeconfig is a secret, and hidden, so it was not examined", "add --show-secrets to the export")
		if !p.hidden() {
			f = finding(Note, notRead, "it takes its kubeconfig from a file on the machine, which audit does not read", "run `eksauth doctor` on that file")
		}
		return append(p.unguarded(nil), f), true
	}
	selected, err := p.selection()
	if err != nil {
		unusable := findingOf(Fail, cannotWork, "its kubeconfig cannot be used", err)
		return append(p.unguarded(nil), unusable), selected.Cluster.Value.Server == "" || p.isForEKS(selected)
	}
	if !p.isForEKS(selected) {
		return nil, false
	}
	findings = p.unguarded(&selected.Cluster.Value)
	if namespace := selected.Context.Value.Namespace; namespace != "" && namespace != "default" && !p.namespace.given() {
		findings = append(findings, finding(Warn, contextNamespace,
			"its kubeconfig's context sets a namespace, so a kubeconfig without that namespace moves every object that names none",
			"set the provider's namespace to the same value, in an update that changes nothing else"))
	}
	if cause := cannotSignIn(selected.User.Value, now); cause != "" {
		findings = append(findings, finding(Fail, cannotWork, "its kubeconfig cannot sign in: "+cause,
			"give the provider an eksauth Kubeconfig with the same endpoint and CA, and run `pulumi up`"))
	}
	return append(findings, p.repairs(selected.User.Name, now)...), true
}

func findingOf(status Status, id, what string, err error) Finding {
	f := finding(status, id, what+": %s").about(quotation(new(secret.Redactor).Text(err.Error())))
	if hint := problem.Hint(err); hint != "" {
		f.Fix, f.fixIsQuoted = []string{hint}, true
	}
	return f
}

func (p *provider) isForEKS(selected kubeconfig.Selection) bool {
	return selected.IsEKS() || p.isTrusted || strings.HasPrefix(p.identifier.text, identifierPrefix())
}

// identifierPrefix starts each clusterIdentifier that a Kubeconfig makes.
func identifierPrefix() string { return render.Endpoint{}.Identifier() }

// unguarded returns the guards that the provider lacks. Its cluster entry is nil if that cannot be read.
func (p *provider) unguarded(cluster *kubeconfig.Cluster) (findings []Finding) {
	switch identifier := p.identifier; {
	case !identifier.given():
		findings = append(findings, p.lacksIdentifier())
	case cluster != nil && identifier.readable() && !madeFromEndpoint(identifier.text, *cluster):
		findings = append(findings, finding(Warn, otherIdentifier,
			"its clusterIdentifier is not made from the endpoint, so it can change while the cluster stays, or stay while the cluster changes",
			"remove clusterIdentifier, change nothing else, and run `pulumi up`", "add the Kubeconfig's, change nothing else, and run `pulumi up`"))
	}
	if !p.protect {
		fix := "set protect: true on the provider"
		if p.urn.isDefault() {
			fix = "a default provider takes no options: move the workloads to an explicit one with the same kubeconfig, and set protect: true on that"
		}
		findings = append(findings, finding(Warn, noProtect, "it has no protect, so nothing stops an update that replaces it", fix))
	}
	if p.deleteUnreachable.mayBeTrue() {
		findings = append(findings, finding(Warn, deleteUnreachable,
			"it has deleteUnreachable, so a refresh with an expired login, or from outside the network, drops its live objects from the state",
			"remove deleteUnreachable, and set it only for the one run that clears away a cluster that is gone"))
	}
	return findings
}

func (p *provider) lacksIdentifier() Finding {
	fix := "give it the Kubeconfig's clusterIdentifier, in an update that changes nothing else"
	if strings.Contains(string(p.urn), ":index:Cluster$") {
		fix = "pulumi-eks makes this provider, so add clusterIdentifier with a transform, in an update that changes nothing else: see examples/repair-transform-ts"
	}
	if p.isTrusted {
		return finding(Fail, noIdentifier,
			"it has no clusterIdentifier, although its Kubeconfig has clusterIdentifierInUse or followCaRotation, so the next new CA replaces its workloads", fix)
	}
	return finding(Warn, noIdentifier, "it has no clusterIdentifier, so any change to its cluster entry, such as a new CA, replaces its workloads", fix)
}

func madeFromEndpoint(identifier string, cluster kubeconfig.Cluster) bool {
	endpoint, isOurs := strings.CutPrefix(identifier, identifierPrefix())
	// Behind a tunnel, the entry need not hold the endpoint at all.
	return render.SameEndpoint(endpoint, cluster.Server) || render.SameEndpoint(endpoint, cluster.TLSServerName) ||
		isOurs && cluster.TLSServerName != "" && render.RegionOfHost(cluster.TLSServerName) == ""
}

// cannotSignIn returns why no machine could sign in as this user, or "".
func cannotSignIn(user kubeconfig.User, now time.Time) string {
	if claims, err := bearer.Read(user.Token); err == nil && now.After(claims.Expires()) {
		return "its EKS token has expired"
	}
	if user.Exec.ProtocolFault() != nil { // Its text quotes a value.
		return "client-go refuses its exec block's apiVersion or interactiveMode"
	}
	return ""
}

// repairs returns what `eksauth repair` would say of one user.
func (p *provider) repairs(user string, now time.Time) (findings []Finding) {
	result, err := repair.Mend([]byte(p.kubeconfig.text), repair.Options{}, now)
	if err != nil {
		return []Finding{findingOf(Warn, needsRepair, "repair cannot edit its kubeconfig", err)}
	}
	add := func(notes []repair.Note, prefix string, fix ...string) {
		for _, note := range notes {
			if note.User == user || note.User == "" {
				findings = append(findings, finding(Warn, needsRepair, prefix+"%s", fix...).about(quotation(new(secret.Redactor).Text(note.Text))))
			}
		}
	}
	add(result.Changes, "repair would have ", "pass the kubeconfig through repairKubeconfig, which replaces nothing")
	add(result.Warnings, "repair warns of its user: ")
	return findings
}
