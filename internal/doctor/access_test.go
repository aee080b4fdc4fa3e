package doctor_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestAccessEntries(t *testing.T) {
	const sso = "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Ops_0a1b2c"
	asRole := func(w *world, role string) {
		w.signAs(w.aws.AddSession(w.aws.AddRole(awstest.Role{ARN: role}), "ann@example.com", time.Hour))
		// Look-alikes, and enough of them to fill the first pages.
		for _, other := range []string{
			"arn:aws:iam::444455556666:role/AWSReservedSSO_Ops_0a1b2c", awstest.RoleARN("AWSReservedSSO_Ops"),
			"arn:aws:iam::111122223333:user/AWSReservedSSO_Ops_0a1b2c", awstest.RoleARN("AWSReservedSSO_Ops_0a1b2c/other"),
		} {
			w.cluster.AccessEntries = append(w.cluster.AccessEntries, awstest.AccessEntry{PrincipalARN: other})
		}
	}
	unmapped := func(mode string, refuse bool) func(*world) {
		return func(w *world) {
			w.cluster.AuthenticationMode, w.cluster.AccessEntries = mode, nil
			w.refuse.Store(refuse)
		}
	}
	for name, c := range map[string]struct {
		plant func(w *world)
		want  string
	}{
		"an SSO role on a later page": {func(w *world) {
			asRole(w, sso)
			w.cluster.AccessEntries = append(w.cluster.AccessEntries, awstest.AccessEntry{
				PrincipalARN: sso, Groups: []string{"ops"}, Policies: []awstest.AccessPolicy{{ARN: viewPolicy, Namespaces: []string{"web"}}},
			})
		}, `ok .* mode API: ` + sso + ` has an access entry, in the groups ops, with AmazonEKSViewPolicy \(namespaces web\)`},
		"an SSO role among look-alikes": {func(w *world) { asRole(w, sso); w.refuse.Store(true) },
			`fail .* no access entry => .*new aws.eks.AccessEntry.*getRoleOutput\(\{ name: "AWSReservedSSO_Ops_0a1b2c" \}\).arn,`},
		"a user with none": {unmapped("API", true),
			`fail .* => .*principalArn: "arn:aws:iam::111122223333:user/ann", \}\); new aws.eks.AccessPolicyAssociation.*` + viewPolicy},
		"none, but let in":         {unmapped("API", false), `warn .* still accepts`},
		"both modes, refused":      {unmapped("API_AND_CONFIG_MAP", true), `warn .* proves nothing.* cannot be known.* => .*aws.eks.AccessEntry`},
		"both modes, let in":       {unmapped("API_AND_CONFIG_MAP", false), `ok .* the ConfigMap must map it`},
		"the ConfigMap, refused":   {unmapped("CONFIG_MAP", true), `warn .* cannot be known.* => .*kubectl edit configmap aws-auth`},
		"the ConfigMap, let in":    {unmapped("CONFIG_MAP", false), `skip .* mode CONFIG_MAP.* cannot be known`},
		"no permission to look":    {func(w *world) { w.signAs(w.aws.AddUser(awstest.User{Name: "ann", Allow: []string{}})) }, `skip .* no IAM permission`},
		"a token for another name": {func(w *world) { w.script(w.printToken("fern")) }, `skip .* another reason`},
		"permission only to list": {func(w *world) {
			w.signAs(w.aws.AddUser(awstest.User{Name: "ann", Allow: []string{"eks:DescribeCluster", "eks:ListAccessEntries"}}))
		}, `ok .* has an access entry; its policies could not be read`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.plant(w)
			assert.Regexp(t, "^"+c.want, line(pick(w.examine(), "access-entry")))
		})
	}
}
