// Package stack_test runs the Kubeconfig resource under the real Pulumi engine and Kubernetes provider.
// A workload is a ConfigMap with a fixed name, and its UID tells whether it survived.
package stack_test

import (
	"os"
	"testing"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

var (
	aws *rig.AWS
	// orchid is the cluster that most tests share, each with workloads of its own names.
	orchid *rig.Cluster
	// elsewhere is another API server with the same name, as if orchid were re-created. The stand-in
	// does not list it.
	elsewhere *rig.Cluster
)

// Each cluster's certificate is also good for an EKS host name, which a test reaches with connectVia.
const (
	orchidHost    = "0a1b2c.gr7.eu-west-1.eks.amazonaws.com"
	elsewhereHost = "9z8y7x.gr7.eu-west-1.eks.amazonaws.com"
)

func TestMain(m *testing.M) {
	var scope rig.Scope
	aws = rig.StartAWS(&scope)
	elsewhere = rig.StartCluster(&scope, aws, "orchid", elsewhereHost)
	orchid = rig.StartCluster(&scope, aws, "orchid", orchidHost)
	code := m.Run()
	scope.Close()
	os.Exit(code)
}

// newRole makes a role that anyone may assume.
func newRole(name string) string {
	return aws.AddRole(awstest.Role{ARN: awstest.RoleARN(name)})
}
