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
	// rotation says what the CA lacks, if the last one was kept although EKS has a new one.
	rotation rotation.Rotation
}

// resolve decides which endpoint, CA and Outposts ID to use where the program left them out. It weighs EKS's answer,
// which is zero if there was none, against the last update. Its aim is that an unchanged program never deletes
// workloads from a live cluster. It fails only for an answer from the wrong account, with an error made by invalid.
//
// If it is given its own result as the answer, it returns that result again. Diff and Update rely on that: they repeat
// Check's decision with the stored outputs at hand, which engines before 3.277 do not give to Check.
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
	} else if err := checkAccount(in.V.ClusterName, answer.ARN, last.ARN); err != nil {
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
	_, identityKnown := lookupIdentity(in)
	switch {
	case in.given(caData) || in.V.SystemTrust || in.unknown("systemTrust"):
		found.CA = ""
	case mayFollow && !identityKnown:
		found.CA = "" // Left unknown, so that a saved plan allows whichever CA the update finds.
	case !sameServer || last.CA == "" || found.CA == "": // There are no two CAs of one cluster to choose between.
	case !rotation.Compare(held, current).Behind() && !rotation.Compare(current, held).Behind():
		found.CA = last.CA // The same certificates, so the cluster entry need not change.
	case in.unknown("followCaRotation"):
		found.CA = ""
	case !in.V.FollowCARotation:
		found.CA, found.rotation = last.CA, rotation.Compare(held, current)
	}
	return found, nil
}

// isNamedBy reports whether the inputs name the same cluster as in the last update.
func (last lastCluster) isNamedBy(in values[kubeconfigInputs]) bool {
	ref, _ := awsname.ParseClusterRef(in.V.ClusterName)
	return ref.Name != "" && ref.Name == last.name && in.V.Region != "" && in.V.Region == last.region &&
		(ref.ARN == "" || last.ARN == "" || ref.ARN == last.ARN) &&
		(!in.given("endpoint") || render.SameEndpoint(in.V.Endpoint, last.Endpoint))
}

// checkAccount refuses a cluster that has the right name but is in the wrong account. The wrong credentials find one.
func checkAccount(clusterName, foundARN, lastARN string) error {
	ref, _ := awsname.ParseClusterRef(clusterName)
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
