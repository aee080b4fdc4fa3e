package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/rotation"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// entryPart is a part of the cluster entry that changes on its own.
type entryPart struct {
	name   string
	inputs []string
	// fields returns what the part's inputs put into an entry.
	fields func(render.Cluster) string
}

const caPart = "CA"

var entryParts = []entryPart{
	{name: caPart, inputs: []string{caData, "systemTrust"}, fields: func(c render.Cluster) string { return c.CertificateAuthorityData }},
	{name: "address or TLS name", inputs: []string{"connectVia", "tlsServerName"}, fields: func(c render.Cluster) string { return c.Server + " " + c.TLSServerName }},
	{name: "proxy", inputs: []string{"proxyUrl"}, fields: func(c render.Cluster) string { return c.ProxyURL }},
}

// entryChoice is what chooseEntry decided.
type entryChoice struct {
	// rendered is the inputs to render: those that were asked for, with the last update's in place of any that are kept.
	rendered values[kubeconfigInputs]
	// postponed lists the parts that the next update will change, and refused those that may not change.
	postponed, refused []entryPart
	// rotation says what the kept CA lacks, if EKS has a new one that the entry may not take.
	rotation rotation.Rotation
}

// chooseEntry is the one rule for the cluster entry. It takes the program's inputs, what was looked up in place of those
// that it left out, and the last update.
//
// A Kubernetes provider with no clusterIdentifier is replaced when any field of the entry changes, and on the same
// cluster that deletes its objects. The identifier does not protect the update that adds it. So while the endpoint
// stays, the entry changes only if both this update and the last one have clusterIdentifierInUse.
func chooseEntry(given values[kubeconfigInputs], facts clusterFacts, last lastUpdate) entryChoice {
	in := withFacts(given, facts)
	if !render.SameEndpoint(in.V.Endpoint, last.Endpoint) {
		return entryChoice{rendered: in}
	}
	choice, old := entryChoice{rendered: withLastSpelling(in, last.rendered)}, last.rendered.V.Entry()
	wanted, pending := choice.rendered.V.Entry(), withPendingUnknown(in)
	_, identityKnown := lookupIdentity(given)
	for _, part := range entryParts {
		lookedUp := part.name == caPart && slices.Contains(inputsToLookUp(given), caData)
		known := !pending.unknown(part.inputs...) && (identityKnown || !lookedUp)
		if known && part.fields(wanted) == part.fields(old) {
			continue
		}
		switch allowed, undecided := mayChange(part, given, last); {
		case allowed || undecided:
			if lookedUp && (!allowed || !known) { // A saved plan must allow whichever CA the update takes.
				choice.rendered = choice.rendered.withUnknown(caData)
			}
			continue
		case !known: // The update either keeps this part or fails, so the preview can show it as kept.
		case given.V.ClusterIdentifierInUse || given.unknown(identifierInUse):
			choice.postponed = append(choice.postponed, part)
		case lookedUp && old.CertificateAuthorityData != "": // The program has not changed, so it must still deploy.
			choice.rotation = compareCAs(old.CertificateAuthorityData, wanted.CertificateAuthorityData)
		default:
			choice.refused = append(choice.refused, part)
		}
		choice.rendered = keepInputs(choice.rendered, last.rendered, part.inputs...)
	}
	return choice
}

// mayChange reports whether the user has given their word for a change to one part of the entry, or may turn out to have.
func mayChange(part entryPart, given values[kubeconfigInputs], last lastUpdate) (allowed, undecided bool) {
	was := last.rendered.V
	if was.ClusterIdentifierInUse {
		allowed, undecided = given.V.ClusterIdentifierInUse, given.unknown(identifierInUse)
	}
	// followCaRotation takes effect at once, unless it arrives with the news that the identifier is only now being added.
	addsIdentifier := given.V.ClusterIdentifierInUse && !was.ClusterIdentifierInUse
	if part.name == caPart && (was.FollowCARotation || !addsIdentifier) {
		allowed, undecided = allowed || given.V.FollowCARotation, undecided || given.unknown("followCaRotation")
	}
	return allowed, undecided
}

// withLastSpelling keeps the last update's text for the same endpoint, and for the same certificates.
func withLastSpelling(in, last values[kubeconfigInputs]) values[kubeconfigInputs] {
	if in.V.Endpoint != last.V.Endpoint {
		in = keepInputs(in, last, "endpoint")
	}
	ca, lastCA := in.V.CertificateAuthorityData, last.V.CertificateAuthorityData
	if ca != lastCA && ca != "" && lastCA != "" && !compareCAs(ca, lastCA).Behind() && !compareCAs(lastCA, ca).Behind() {
		in = keepInputs(in, last, caData)
	}
	return in
}

// keepInputs puts the last update's values in place of the named inputs. One that is secret in either stays secret.
func keepInputs(in, last values[kubeconfigInputs], names ...string) values[kubeconfigInputs] {
	for _, name := range names {
		in = in.with(name, last.raw.Get(name).WithSecret(last.secret(name) || in.secret(name)))
	}
	return in
}

func compareCAs(held, current string) rotation.Rotation {
	first, _ := render.ParseAuthority(held)
	second, _ := render.ParseAuthority(current)
	return rotation.Compare(first, second)
}

// A Kubeconfig cannot see the Kubernetes providers that use it, so its messages name the command that can.
const (
	entryDanger = "Pulumi replaces a Kubernetes provider that has no clusterIdentifier when its cluster entry changes, " +
		"and that deletes everything the provider has deployed from the live cluster"
	checkEveryStack = "In every stack that uses this kubeconfig, check that no provider lacks the identifier, above all after an update that failed: pulumi stack export | eksauth audit"
	identifierSteps = "\n  1. Give each Kubernetes provider that gets this kubeconfig its clusterIdentifier too, as new kubernetes.Provider(name, kc) does. " +
		"A provider that has an identifier keeps it." +
		"\n  2. Set clusterIdentifierInUse: true on this Kubeconfig, and run pulumi up. That update keeps the old entry." +
		"\n  3. If another stack reads this kubeconfig, give its providers the identifier too, and run pulumi up there." +
		"\n  4. " + checkEveryStack +
		"\n  5. Run pulumi up here again. That update makes the change."
)

// refusal returns the fault for the parts that may not change, at the first input that changes one.
func (c entryChoice) refusal(given values[kubeconfigInputs], last lastUpdate) (faults problem.Fields) {
	if len(c.refused) == 0 {
		return nil
	}
	inputs := c.refused[0].inputs
	changed := slices.IndexFunc(inputs, func(name string) bool { return !sameValue(given, last.rendered, name) })
	faults.Add(inputs[max(changed, 0)], fmt.Sprintf("would change the cluster entry (%s). %s", namesOf(c.refused), entryDanger),
		"to make the change safely, leave it in the program and take these steps:"+identifierSteps)
	return faults
}

// reportEntry tells the user of each change that the entry does not take. It returns the faults that must stop the update.
func (a *awsAccess) reportEntry(ctx context.Context, choice entryChoice, given values[kubeconfigInputs], last lastUpdate) problem.Fields {
	faults := choice.refusal(given, last)
	if len(choice.postponed) > 0 {
		warn(ctx, "this update keeps the old cluster entry, because clusterIdentifier does not protect the update that adds it. "+
			"The next update makes the change (%s). Before you run that, deploy the identifier in any other stack that reads this kubeconfig. %s",
			namesOf(choice.postponed), checkEveryStack)
	}
	if !choice.rotation.Behind() || len(faults) > 0 {
		return faults
	}
	query, _ := lookupQuery(given)
	cause, broken := choice.rotation.Explain(a.certificateAuthorities(ctx, query))
	if broken {
		faults.Add("", cause+". "+entryDanger, "to take the new CA safely:"+identifierSteps)
	} else {
		warnOfRotation(ctx, cause)
	}
	return faults
}

func warnOfRotation(ctx context.Context, cause string) {
	warn(ctx, "%s. The old CA is kept for now. %s; to take the new CA safely:%s", cause, entryDanger, identifierSteps)
}

func namesOf(parts []entryPart) string {
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	return strings.Join(names, ", ")
}
