package provider

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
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

// resolve returns the facts to use where the program left out the endpoint or the CA. They are EKS's answer or, if that
// is zero because there was none, those of the last update. It fails only for an answer from the wrong account, with an
// error made by invalid. Whether the cluster entry may take those facts is for chooseEntry to say.
func resolve(in values[kubeconfigInputs], last lastUpdate, answer clusterFacts) (clusterFacts, error) {
	switch {
	case !needsLookup(in):
		return clusterFacts{}, nil
	case answer != clusterFacts{}:
		return answer, checkAccount(in.V.ClusterName, answer.ARN, last.ARN)
	case last.isNamedBy(in):
		return last.clusterFacts, nil
	}
	return clusterFacts{}, nil
}

// isNamedBy reports whether the inputs name the same cluster as in the last update.
func (last lastUpdate) isNamedBy(in values[kubeconfigInputs]) bool {
	ref, _ := awsname.ParseClusterRef(in.V.ClusterName)
	return ref.Name != "" && ref.Name == last.rendered.V.Name() && in.V.Region != "" && in.V.Region == last.rendered.V.Region &&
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
