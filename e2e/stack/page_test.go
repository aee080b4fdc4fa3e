package stack_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const workSession = "[sso-session work]\nsso_start_url = https://example.awsapps.com/start\nsso_region = eu-west-1\n"

// messagesOn returns the warnings and errors on the resource named kc, as Pulumi prints them.
func messagesOn(result rig.Result) string {
	var text strings.Builder
	for _, diagnostic := range result.Diagnostics {
		if strings.HasSuffix(diagnostic.URN, "::kc") {
			text.WriteString(diagnostic.Severity + ": " + diagnostic.Message)
		}
	}
	return text.String()
}

func TestTheMessagesOnTheKubeconfigPage(t *testing.T) {
	t.Parallel()
	page := rig.ReadPage(t, "docs/explanations/kubeconfig.md")
	world, arn := ownAWS(t)
	world.Install("eksauth")
	stack := world.YAMLStack(lookupProgram)
	stack.Up()
	shows := func(heading, inputs string) {
		t.Helper()
		stack.SetProgram(strings.Replace(lookupProgram, "clusterName: orchid, region: eu-west-1", inputs, 1))
		page.Shows(page.Section(heading).Blocks("text")[0].Code, messagesOn(stack.Try("preview")))
	}

	shows("Region", "clusterName: orchid")

	world.WriteFile(".aws/config", workSession+"[profile ops]\nsso_session = work\nsso_account_id = 111122223333\nsso_role_name = admin\n")
	shows("checkSignIn", "clusterName: orchid, region: eu-west-1, authenticator: eksauth, profile: ops, checkSignIn: true, "+
		"endpoint: '"+orchid.Endpoint+"', certificateAuthorityData: "+orchid.CA.Base64())

	world.AWS.DeleteCluster(arn)
	shows("Look-ups", "clusterName: orchid, region: eu-west-1")
}

func TestATeammateWhoHasLoggedInButHasNoProfileIsToldTheNextStep(t *testing.T) {
	t.Parallel()
	world, _ := ownAWS(t)
	world.Install("eksauth")
	world.DropKeys()
	world.WriteFile(".aws/config", workSession)
	world.AWS.SetSSORoles(world.AWS.AddRole(awstest.Role{ARN: awstest.RoleARN("Developer")}))
	_, err := world.AWS.StoreSSOLogin(world.Home, "work", time.Hour)
	require.NoError(t, err)
	stack := world.YAMLStack(lookupProgram)

	up := stack.Try("up")
	assert.NotZero(t, up.ExitCode)
	hint := regexp.MustCompile("error: .*run `eksauth (sync .*)`, then set AWS_PROFILE").FindStringSubmatch(messagesOn(up))
	require.NotNil(t, hint, "%s", up)
	assert.NotContains(t, messagesOn(up), "eksauth login")

	world.Run("eksauth", strings.Fields(hint[1])...)
	world.Setenv("AWS_PROFILE=Developer-" + awstest.Account)
	assert.Equal(t, []string{"create Kubeconfig kc"}, stack.Up().Changes())
}
