package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

var errNotKnownYet = errors.New("an input that the look-up needs is not known yet")

// inputsToLookUp names the inputs that only a look-up can supply.
func inputsToLookUp(in values[kubeconfigInputs]) []string {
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
	return len(inputsToLookUp(in)) > 0
}

// lookUpOrKeep is Check's look-up. If EKS gives no answer, it keeps what it can of the last update and only warns,
// because this may be the preview of an update that creates the cluster. It fails only if resolve does, or on Cancel.
func (a *awsAccess) lookUpOrKeep(ctx context.Context, in values[kubeconfigInputs], last lastUpdate) (clusterFacts, error) {
	if !needsLookup(in) {
		return clusterFacts{}, nil
	}
	found, err := a.lookUp(ctx, in, last)
	if err == nil || len(faultsIn(err)) > 0 || ctx.Err() != nil {
		return found, err
	}
	found, _ = resolve(in, last, clusterFacts{}) // With no answer, resolve cannot fail.
	switch {
	case len(inputsToLookUp(withFacts(in, found))) < len(inputsToLookUp(in)):
		warn(ctx, "keeping the endpoint and CA of the last update, as the cluster could not be looked up: %s", problem.Text(err))
	case !errors.Is(err, errNotKnownYet):
		warn(ctx, "the cluster could not be looked up, so the kubeconfig is unknown in a preview, and an update "+
			"fails unless a second look finds it: %s", problem.Text(err))
	}
	return found, nil
}

// lookUp asks EKS and gives its answer to resolve. An error with no faults in it means that EKS gave no usable answer.
func (a *awsAccess) lookUp(ctx context.Context, in values[kubeconfigInputs], last lastUpdate) (clusterFacts, error) {
	query, known := lookupQuery(in)
	if !known {
		return clusterFacts{}, errNotKnownYet
	}
	// A Kubeconfig that was deployed with no look-up has no account to compare with either, but has an endpoint.
	var doubt error
	if last.ARN == "" {
		doubt = a.checkFirstLookup(in.V.ClusterName, query.who)
	}
	if doubt != nil && last.Endpoint == "" {
		return clusterFacts{}, doubt
	}
	info, err := a.describeOnce(ctx, query)
	if err != nil {
		return clusterFacts{}, err
	}
	if doubt != nil && !render.SameEndpoint(info.Endpoint, last.Endpoint) {
		return clusterFacts{}, doubt
	}
	found, err := resolve(in, last, clusterFacts{
		ARN: info.ARN, Endpoint: info.Endpoint, CA: info.CertificateAuthorityData, OutpostClusterID: info.OutpostClusterID,
	})
	if err := cmp.Or(err, checkAnswer(info)); err != nil {
		return clusterFacts{}, err
	}
	if last.ARN == "" && isPlainName(in.V.ClusterName) && urnOf(ctx) != "" {
		inform(ctx, "the look-up found the cluster %s", info.ARN)
	}
	if render.RegionOfHost(in.V.Endpoint) != "" && !render.SameEndpoint(in.V.Endpoint, info.Endpoint) {
		warn(ctx, "EKS reports another endpoint for this cluster than the one given, so the CA that was looked up may not fit it. "+
			"If the cluster was re-created, correct endpoint or leave it out")
	}
	return found, nil
}

// lookupQuery returns what to ask EKS, and whether that is known yet.
func lookupQuery(in values[kubeconfigInputs]) (query clusterQuery, known bool) {
	who, known := lookupIdentity(in)
	return clusterQuery{cluster: in.V.Name(), region: in.V.Region, who: who, rules: in.V.SigningRules()},
		known && in.V.ClusterName != "" && in.V.Region != "" && !in.unknown("endpoint")
}

// checkAnswer refuses an answer that no kubeconfig can be made from.
func checkAnswer(info eksapi.Info) error {
	if err := info.Reachable(); err != nil {
		return err
	}
	connection := render.Connection{Endpoint: info.Endpoint, CertificateAuthorityData: info.CertificateAuthorityData}
	if faults := connection.Faults(); len(faults) > 0 {
		return fmt.Errorf("in the answer from EKS, %s %s", faults[0].Path, faults[0].Cause)
	}
	return nil
}

// lookupIdentity returns who makes the look-up, and whether that is known yet.
func lookupIdentity(in values[kubeconfigInputs]) (who identity.Identity, known bool) {
	needed := []string{"authenticator", "profile", "lookupRoleArn"} // The authenticator's rules pick the credentials.
	if isPlainName(in.V.ClusterName) {
		needed = append(needed, "wrapper", "env") // If these turn out to choose the credentials, a name is not enough.
	}
	if role := in.V.LookupRoleARN; role != "" && role != in.V.LastRole() {
		// The external ID, tags and other session options are meant for the role that signs, so they are left out.
		return identity.Identity{Profile: in.V.Profile, RoleARN: role}, !in.unknown(needed...)
	}
	return in.V.Identity, !in.unknown(append(needed, fieldNames[identity.Identity]()...)...)
}
