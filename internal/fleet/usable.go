package fleet

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// CheckUsable takes the clusters that the AWS CLI writes a context for.
func CheckUsable(info eksapi.Info) error {
	if err := info.Reachable(); err != nil {
		return err
	}
	if !info.Running() {
		return problem.New(fmt.Sprintf("cluster %q has the status %s", info.Name, info.Status), "only an ACTIVE or UPDATING cluster can be added")
	}
	if ref, _ := awsname.ParseClusterRef(info.ARN); ref.ARN == "" {
		return problem.New(fmt.Sprintf("the answer for cluster %q has no valid ARN", info.Name), "check --endpoint-url, AWS_ENDPOINT_URL and any proxy")
	}
	return nil
}
