package doctor_test

import (
	"net/http/httptest"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// AWS spends the refresh token at once, and answers after a token program's usual time is up.
func TestASlowRenewalIsAllowedToFinish(t *testing.T) {
	slow := httptest.NewServer(aws.AnswerAfter(14*time.Second, nil))
	t.Cleanup(slow.Close)
	for _, program := range []authenticator.Authenticator{authenticator.AWSCLI, authenticator.EKSAuth} {
		p := newPatient(t)
		p.ssoProfile("ops")
		p.logIn()
		path := awstest.SSOLoginPath(p.Home, "work")
		read := func() string {
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			return string(text)
		}
		ended := regexp.MustCompile(`"expiresAt": ?"\d{4}`).ReplaceAllString(read(), `"expiresAt":"2001`)
		require.NoError(t, os.WriteFile(path, []byte(ended), 0o600))
		p.Setenv("AWS_ENDPOINT_URL_SSO_OIDC=" + slow.URL)
		p.use(authenticator.Login{Authenticator: program, Identity: identity.Identity{Profile: "ops"}})
		p.settle()

		assert.Zero(t, p.examine().firstFault(), program)
		assert.NotContains(t, read(), `"2001`, program)
	}
}
