package awscreds

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/memo"
)

// inMemory keeps a source's credentials until they are about to end. It stands in for aws.CredentialsCache, which
// fetches with a context that is never cancelled, and so leaves a credential_process running after Ctrl-C.
type inMemory struct {
	source  *source
	fetched memo.Memo[struct{}, aws.Credentials]
}

// Retrieve lets callers that come together share one fetch. A failure is shared with them, but not with later callers.
func (m *inMemory) Retrieve(ctx context.Context) (aws.Credentials, error) {
	m.fetched.Forget(func(creds aws.Credentials, err error) bool {
		return err != nil || creds.CanExpire && time.Until(creds.Expires) < ExpiryMargin
	})
	return m.fetched.Do(ctx, struct{}{}, func() (aws.Credentials, error) { return m.source.Retrieve(ctx) })
}
