package provider

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const followAWSProvider = "pass its settings, as in profile: aws.config.profile, assumeRoles: aws.config.assumeRoles"

// checkFirstLookup refuses a look-up that would use the shell's credentials in a stack whose AWS provider may use
// others. Each account can have a cluster of that name, and a first look-up has no earlier account to compare with.
func (a *awsAccess) checkFirstLookup(clusterName string, who identity.Identity) error {
	config := a.config()
	if !isPlainName(clusterName) || who.Profile != "" || who.LastRole() != "" || config.given("profile") || config.given("accessKey") {
		return nil
	}
	var faults problem.Fields
	if setting := a.awsIdentity(); setting != "" {
		faults.Add("clusterName", fmt.Sprintf("would be looked up with the credentials of the shell that runs Pulumi, but the stack's configuration %s. "+
			"The look-up could find a cluster of that name in another account", setting),
			"to look it up as the AWS provider would, "+followAWSProvider+". Or give the cluster's ARN as clusterName")
	}
	return invalid(faults)
}

// isPlainName reports whether a cluster is given by a name, which every account can have, and not by its ARN.
func isPlainName(clusterName string) bool {
	ref, err := awsname.ParseClusterRef(clusterName)
	return err == nil && ref.ARN == ""
}
