package token

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAWholeTokenAtAFixedTime(t *testing.T) {
	keys := aws.Credentials{AccessKeyID: "AKIAEXAMPLE", SecretAccessKey: "secret", SessionToken: "a/b+c="}
	now := time.Date(2030, 1, 31, 12, 0, 0, 0, time.UTC)
	tok, err := sign(t.Context(), "orchid", keys, endpoint{region: "eu-west-1"}, now)
	require.NoError(t, err)
	presigned, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(tok.Value, "k8s-aws-v1."))
	require.NoError(t, err)
	assert.Equal(t, "https://sts.eu-west-1.amazonaws.com/?Action=GetCallerIdentity&Version=2011-06-15"+
		"&X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=AKIAEXAMPLE%2F20300131%2Feu-west-1%2Fsts%2Faws4_request"+
		"&X-Amz-Date=20300131T120000Z&X-Amz-Expires=60&X-Amz-Security-Token=a%2Fb%2Bc%3D&X-Amz-SignedHeaders=host%3Bx-k8s-aws-id"+
		"&X-Amz-Signature=817c072728bcae453297418c8227531c19681b4784a6a8d09a7f9d7ca2e054a3", string(presigned))
	assert.Equal(t, now.Add(14*time.Minute), tok.Expires)
}
