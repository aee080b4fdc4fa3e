package awstest_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func config(s *awstest.Server, keys awstest.Keys) aws.Config {
	return aws.Config{
		Region: awstest.Region, BaseEndpoint: &s.URL, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken),
	}
}

func code(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode()
	}
	return ""
}

func TestOnlyTheRightKeysAreAccepted(t *testing.T) {
	s := awstest.New(t)
	alice := s.AddUser(awstest.User{Name: "alice"})
	out, err := sts.NewFromConfig(config(s, alice)).GetCallerIdentity(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, "arn:aws:iam::111122223333:user/alice", *out.Arn)

	for want, keys := range map[string]awstest.Keys{
		"SignatureDoesNotMatch": {AccessKeyID: alice.AccessKeyID, SecretAccessKey: "wrong"},
		"InvalidClientTokenId":  {AccessKeyID: "AKIAUNKNOWN", SecretAccessKey: alice.SecretAccessKey},
		"ExpiredToken":          s.AddSession(awstest.RoleARN("deployer"), "ci", -time.Minute),
	} {
		_, err := sts.NewFromConfig(config(s, keys)).GetCallerIdentity(t.Context(), nil)
		assert.Equal(t, want, code(err))
	}
}

func TestEKSAnswersByAccountAndPermission(t *testing.T) {
	s := awstest.New(t)
	role := awstest.RoleARN("team/deployer")
	for _, name := range []string{"fern", "lily", "orchid"} {
		s.PutCluster(awstest.Cluster{Name: name, AccessEntries: []awstest.AccessEntry{{PrincipalARN: role, Groups: []string{"ops"}}}})
	}
	client := func(user awstest.User) *eks.Client { return eks.NewFromConfig(config(s, s.AddUser(user))) }

	var names []string
	for pages := eks.NewListClustersPaginator(client(awstest.User{Name: "alice"}), nil); pages.HasMorePages(); {
		page, err := pages.NextPage(t.Context())
		require.NoError(t, err)
		names = append(names, page.Clusters...)
	}
	assert.Equal(t, []string{"fern", "lily", "orchid"}, names)
	assert.Equal(t, 2, s.Count("ListClusters"))

	entry, err := client(awstest.User{Name: "alice"}).DescribeAccessEntry(t.Context(),
		&eks.DescribeAccessEntryInput{ClusterName: new("orchid"), PrincipalArn: &role})
	require.NoError(t, err)
	assert.Equal(t, []string{"ops"}, entry.AccessEntry.KubernetesGroups)

	for want, user := range map[string]awstest.User{
		"AccessDeniedException":     {Name: "bob", Allow: []string{"sts:AssumeRole"}},
		"ResourceNotFoundException": {Name: "carol", Account: "444455556666"},
	} {
		_, err := client(user).DescribeCluster(t.Context(), &eks.DescribeClusterInput{Name: new("orchid")})
		assert.Equal(t, want, code(err))
	}
}

func TestAFaultLastsForTheCallsAskedFor(t *testing.T) {
	s := awstest.New(t)
	client := sts.NewFromConfig(config(s, s.AddUser(awstest.User{Name: "alice"})))
	for _, fault := range []awstest.Fault{awstest.Throttle, awstest.ServerError, awstest.CutShort, awstest.Hang} {
		s.Inject("GetCallerIdentity", fault, 1)
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		_, err := client.GetCallerIdentity(ctx, nil)
		cancel()
		require.Error(t, err, "fault %d", fault)
		_, err = client.GetCallerIdentity(t.Context(), nil)
		require.NoError(t, err, "after fault %d", fault)
	}
}
