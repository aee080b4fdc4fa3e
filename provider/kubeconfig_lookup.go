package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

var errNotKnownYet = errors.New("an input that the look-up needs is not known yet")

// missing names the inputs that only a look-up can supply.
func missing(in values[kubeconfigInputs]) []string {
	var names []string
	if !in.given("endpoint") {
		names = append(names, "endpoint")
	}
	if !in.given(caData) && !in.V.SystemTrust {
		names = append(names, caData)
	}
	return names
}

func needsLookup(in values[kubeconfigInputs]) bool {
	return len(missing(in)) > 0
}

// lastValues returns the inputs of the last update, completed from its state.
func lastValues(old storedKubeconfig) values[kubeconfigInputs] {
	last := old.inputs
	for _, name := range append(fieldNames[lateLookup](), "clusterName", "region", "endpoint", caData) {
		if !last.given(name) && old.state.given(name) && !old.state.unknown(name) {
			last = last.with(name, old.state.raw.Get(name))
		}
	}
	return last
}

// knownCluster returns as much of the cluster's ARN as the values tell.
func knownCluster(in values[kubeconfigInputs]) awsname.ClusterRef {
	ref, _ := awsname.ParseClusterRef(cmp.Or(in.V.LookedUpARN, in.V.ClusterName))
	return ref
}

// keepLast fills in what is missing from the last update, if that was for the same cluster.
func keepLast(in, last values[kubeconfigInputs]) values[kubeconfigInputs] {
	now, before := knownCluster(in), knownCluster(last)
	sameCluster := now.Name != "" && now.Name == before.Name && in.V.Region != "" && in.V.Region == last.V.Region &&
		(now.ARN == "" || before.ARN == "" || now.ARN == before.ARN) &&
		(!in.given("endpoint") || kubeconfig.SameEndpoint(in.V.Endpoint, last.V.Endpoint))
	if !sameCluster || !needsLookup(in) {
		return in
	}
	for _, name := range append(missing(in), fieldNames[lateLookup]()...) {
		// An unknown systemTrust may yet say that there is no CA.
		if !in.given(name) && last.given(name) && (name != caData || !in.unknown("systemTrust")) {
			in = in.with(name, last.raw.Get(name))
		}
	}
	return in
}

// withoutAnswer is what Check returns when the look-up failed with err.
func withoutAnswer(ctx context.Context, in, last values[kubeconfigInputs], err error) values[kubeconfigInputs] {
	kept := keepLast(in, last)
	switch {
	case len(missing(kept)) < len(missing(in)):
		warn(ctx, "keeping the endpoint and CA of the last update, as the cluster could not be looked up: %s", problem.Text(err))
	case !errors.Is(err, errNotKnownYet):
		warn(ctx, "the cluster could not be looked up, so the kubeconfig is unknown in a preview, and an update "+
			"fails unless a second look finds it: %s", problem.Text(err))
	}
	return kept
}

// lookUp fills in what is missing from DescribeCluster. Finding the wrong cluster is an invalid
// error; any other error means that there was no answer. Callers that come after Check, or have
// none, set again.
func (a *awsAccess) lookUp(ctx context.Context, in, last values[kubeconfigInputs], again bool) (values[kubeconfigInputs], error) {
	identity, known := lookupIdentity(in)
	if !known || in.V.ClusterName == "" || in.V.Region == "" || in.unknown("endpoint") {
		return in, errNotKnownYet
	}
	info, err := a.describe(ctx, in.V.Name(), in.V.Region, identity, again)
	if err != nil {
		return in, err
	}
	if err := checkFound(in.V.ClusterName, info.ARN, knownCluster(last)); err != nil {
		return in, err
	}
	if err := info.Reachable(); err != nil {
		return in, err
	}
	found := kubeconfig.Connection{Endpoint: info.Endpoint, CertificateAuthorityData: info.CertificateAuthorityData}
	if faults := found.Faults(); len(faults) > 0 {
		return in, fmt.Errorf("in the answer from EKS, %s %s", faults[0].Path, faults[0].Cause)
	}
	return takeAnswer(ctx, in, last, info, again), nil
}

// lookupIdentity returns who makes the look-up, and whether that is known yet.
func lookupIdentity(in values[kubeconfigInputs]) (identity awscreds.Identity, known bool) {
	needed := []string{"profile", "lookupRoleArn"}
	if ref, _ := awsname.ParseClusterRef(in.V.ClusterName); ref.ARN == "" {
		needed = append(needed, "wrapper", "env") // They may yet turn out to choose the account.
	}
	if role := in.V.LookupRoleARN; role != "" && role != in.V.RoleARN {
		// The external id, tags and the rest belong to roleArn.
		return awscreds.Identity{Profile: in.V.Profile, RoleARN: role}, !in.unknown(needed...)
	}
	return in.V.Identity, !in.unknown(append(needed, fieldNames[awscreds.Identity]()...)...)
}

// checkFound refuses a cluster of the right name in the wrong account, which is what the wrong
// credentials find.
func checkFound(asked, foundARN string, before awsname.ClusterRef) error {
	ref, _ := awsname.ParseClusterRef(asked)
	found, _ := awsname.ParseClusterRef(foundARN)
	var faults problem.Fields
	switch {
	case ref.ARN != "" && ref.ARN != foundARN:
		faults.Add("clusterName", fmt.Sprintf("is %s, but these credentials find %s", ref.ARN, foundARN),
			"look it up in its own account, by profile, roleArn or lookupRoleArn")
	case ref.ARN == "" && before.ARN != "" && before.Account != found.Account:
		faults.Add("clusterName", fmt.Sprintf("was %s last time, but these credentials find %s", before.ARN, foundARN),
			"use credentials for the first account, or, to move to the second, give its ARN as clusterName")
	}
	return invalid(faults)
}

// takeAnswer fills in what is missing. For an unchanged endpoint it leaves the cluster entry as it
// was, so that an unchanged program never deletes workloads.
func takeAnswer(ctx context.Context, in, last values[kubeconfigInputs], info eksapi.Info, again bool) values[kubeconfigInputs] {
	secret := in.secret("clusterName", "region")
	in = in.withText(lookedUpARN, info.ARN, secret)
	if !in.given("outpostClusterId") && info.OutpostClusterID != "" {
		in = in.withText("outpostClusterId", info.OutpostClusterID, secret)
	}
	given, _ := kubeconfig.ParseEndpoint(in.V.Endpoint)
	switch {
	case !in.given("endpoint") && kubeconfig.SameEndpoint(info.Endpoint, last.V.Endpoint):
		in = in.withText("endpoint", last.V.Endpoint, secret)
	case !in.given("endpoint"):
		in = in.withText("endpoint", info.Endpoint, secret)
	case given.Region() != "" && !kubeconfig.SameEndpoint(in.V.Endpoint, info.Endpoint):
		warn(ctx, "EKS reports another endpoint for this cluster than the one given, so the CA that was looked up may not fit it. "+
			"If the cluster was re-created, correct endpoint or leave it out")
	}
	if !needsLookup(in) || in.unknown("systemTrust") {
		return in
	}
	switch {
	case in.V.FollowCARotation:
		return in.withText(caData, info.CertificateAuthorityData, secret)
	case !again && last.given("clusterName") && slices.Contains(missing(last), caData):
		// The last CA was found by Create or Update, so it is in the state alone, which Check is not given.
		return in.withText(lookedUpCA, info.CertificateAuthorityData, secret)
	case last.V.CertificateAuthorityData == "" || !kubeconfig.SameEndpoint(in.V.Endpoint, last.V.Endpoint):
		return in.withText(caData, info.CertificateAuthorityData, secret)
	case in.unknown("followCaRotation") && !sameCA(last.V.CertificateAuthorityData, info.CertificateAuthorityData):
		return in.withUnknown(caData)
	}
	warnOfRotation(ctx, last.V.CertificateAuthorityData, info.CertificateAuthorityData)
	return in.withText(caData, last.V.CertificateAuthorityData, secret)
}

// reviewLookup holds what Check found against the state, which knows of look-ups that the last
// inputs do not.
func reviewLookup(ctx context.Context, in, last values[kubeconfigInputs]) error {
	if in.V.LookedUpCA != "" && in.V.CertificateAuthorityData != "" {
		warnOfRotation(ctx, in.V.CertificateAuthorityData, in.V.LookedUpCA)
	}
	if in.V.LookedUpARN == "" || in.V.ClusterName == "" {
		return nil
	}
	return checkFound(in.V.ClusterName, in.V.LookedUpARN, knownCluster(last))
}

func sameCA(a, b string) bool {
	first, _ := kubeconfig.ParseAuthority(a)
	second, _ := kubeconfig.ParseAuthority(b)
	return first.Base64 == second.Base64
}

func warnOfRotation(ctx context.Context, kept, found string) {
	if !sameCA(kept, found) {
		warn(ctx, "EKS has a new CA for this cluster, and the kubeconfig keeps the old one: a new CA deletes workloads unless the "+
			"Kubernetes provider has clusterIdentifier. Give it clusterIdentifier in one update, and set followCaRotation in a later one, "+
			"before EKS retires the old CA")
	}
}
