package provider

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/rotation"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// clusterFacts is what a look-up can tell of a cluster. An empty field is one that is not known.
type clusterFacts struct {
	ARN              string `json:"arn"`
	Endpoint         string `json:"endpoint"`
	CA               string `json:"certificateAuthorityData"`
	OutpostClusterID string `json:"outpostClusterId"`
}

// lastCluster is the cluster of a Kubeconfig's last update. It is zero if there was none.
type lastCluster struct {
	name, region string
	clusterFacts
}

// resolution is what to use in place of the inputs that were left out.
type resolution struct {
	clusterFacts
	// rotation is how a CA that was held back stands to EKS's.
	rotation rotation.Rotation
}

// resolve makes every decision of a look-up, from the inputs, the last update and EKS's answer, which is zero if there
// was none. Its aim is that an unchanged program never deletes workloads from a live cluster. Its one error is an
// invalid one, for an answer from the wrong account.
//
// Given its own result as the answer, it returns that result. So Diff and Update can repeat what Check decided, against
// a state that older engines do not show to Check.
func resolve(in values[kubeconfigInputs], last lastCluster, answer clusterFacts) (resolution, error) {
	if !needsLookup(in) {
		return resolution{}, nil
	}
	found := resolution{clusterFacts: answer}
	if answer == (clusterFacts{}) {
		if !last.isNamedBy(in) {
			return resolution{}, nil
		}
		found.clusterFacts = last.clusterFacts
	} else if err := checkFound(in.V.ClusterName, answer.ARN, last.ARN); err != nil {
		return resolution{}, err
	}

	if in.given("endpoint") {
		found.Endpoint = in.V.Endpoint
	}
	sameServer := render.SameEndpoint(found.Endpoint, last.Endpoint)
	if sameServer && !in.given("endpoint") {
		found.Endpoint = last.Endpoint // Another spelling would change the cluster entry.
	}

	held, _ := render.ParseAuthority(last.CA)
	current, _ := render.ParseAuthority(found.CA)
	mayFollow := in.V.FollowCARotation || in.unknown("followCaRotation")
	_, lookerKnown := lookupIdentity(in)
	switch {
	case in.given(caData) || in.V.SystemTrust || in.unknown("systemTrust"):
		found.CA = ""
	case mayFollow && !lookerKnown:
		found.CA = "" // The update will look, and a saved plan must allow for what it finds.
	case !sameServer || last.CA == "" || found.CA == "":
	case !rotation.Compare(held, current).Behind() && !rotation.Compare(current, held).Behind():
		found.CA = last.CA // The same certificates, so the cluster entry need not change.
	case in.unknown("followCaRotation"):
		found.CA = ""
	case !in.V.FollowCARotation:
		found.CA, found.rotation = last.CA, rotation.Compare(held, current)
	}
	return found, nil
}

// isNamedBy reports whether the inputs still mean the last cluster, as far as they tell.
func (last lastCluster) isNamedBy(in values[kubeconfigInputs]) bool {
	ref, _ := awsname.ParseClusterRef(in.V.ClusterName)
	return ref.Name != "" && ref.Name == last.name && in.V.Region != "" && in.V.Region == last.region &&
		(ref.ARN == "" || last.ARN == "" || ref.ARN == last.ARN) &&
		(!in.given("endpoint") || render.SameEndpoint(in.V.Endpoint, last.Endpoint))
}

// checkFound refuses a cluster of the right name in the wrong account, which is what the wrong credentials find.
func checkFound(asked, foundARN, lastARN string) error {
	ref, _ := awsname.ParseClusterRef(asked)
	found, _ := awsname.ParseClusterRef(foundARN)
	before, _ := awsname.ParseClusterRef(lastARN)
	var faults problem.Fields
	switch {
	case foundARN == "":
	case ref.ARN != "" && ref.ARN != foundARN:
		faults.Add("clusterName", fmt.Sprintf("is %s, but these credentials find %s", ref.ARN, foundARN),
			"look it up in its own account, by profile, roleArn or lookupRoleArn")
	case ref.ARN == "" && before.ARN != "" && before.Account != found.Account:
		faults.Add("clusterName", fmt.Sprintf("was %s last time, but these credentials find %s", before.ARN, foundARN),
			"use credentials for the first account, or, to move to the second, give its ARN as clusterName")
	}
	return invalid(faults)
}
