package awscreds_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// behindProxy moves the world to AWS's own host names, since AWS_ENDPOINT_URL would hide a profile's endpoints.
func (w *world) behindProxy() {
	env, err := w.StartProxy(w.home)
	require.NoError(w.t, err)
	awstest.Unsetenv(w.t, "AWS_ENDPOINT_URL")
	w.env(env...)
}

func TestAProfileThatIsNotTheSignersDirectsNoCall(t *testing.T) {
	for name, settings := range map[string]string{
		"one endpoint":       "endpoint_url = %[1]s",
		"one for each":       "services = own\n[services own]\nsso =\n  endpoint_url = %[1]s\nsso_oidc =\n  endpoint_url = %[1]s\nsts =\n  endpoint_url = %[1]s\neks =\n  endpoint_url = %[1]s",
		"FIPS and dualstack": "use_fips_endpoint = true\nuse_dualstack_endpoint = true\n# %[1]s",
	} {
		for heading, active := range map[string]string{"default": "", "profile store": "store"} {
			t.Run(name+" in "+heading, func(t *testing.T) {
				w, store := newWorld(t), awstest.New(t)
				w.behindProxy()
				w.config(awstest.SSOSessionINI("corp") + "[" + heading + "]\n" + w.bob.INI() + fmt.Sprintf(settings, store.URL))
				if active != "" {
					w.env("AWS_PROFILE=" + active)
				}
				w.SetSSORoles(deployer)
				_, err := w.StoreSSOLogin(w.home, "corp", -time.Hour)
				require.NoError(t, err)

				for _, opts := range []awscreds.Options{
					{Identity: identity.Identity{SSOSession: "corp", SSOAccount: awstest.Account, SSORole: "deployer", RoleARN: ci}},
					{Identity: identity.Identity{RoleARN: ci}, Keys: &aws.Credentials{AccessKeyID: w.alice.AccessKeyID, SecretAccessKey: w.alice.SecretAccessKey}},
				} {
					assert.Contains(t, w.signer(opts), "assumed-role/ci/")
					cfg, err := awscreds.LoadConfig(t.Context(), opts)
					require.NoError(t, err)
					_, err = eksapi.NewEKS(cfg).List(t.Context())
					require.NoError(t, err)
				}
				var unnamed awscreds.Options // The only session is found, unless AWS_PROFILE names a profile.
				if active != "" {
					unnamed.SSOSession = "corp"
				}
				portal, err := awscreds.SSOPortal(unnamed)
				require.NoError(t, err)
				_, err = portal.Logout(t.Context())
				require.NoError(t, err)

				assert.Empty(t, store.Calls(""))
				hosts := map[string]bool{}
				for _, call := range w.Calls("") {
					hosts[call.Host] = true
				}
				assert.Equal(t, map[string]bool{
					"oidc.us-east-1.amazonaws.com": true, "portal.sso.us-east-1.amazonaws.com": true,
					"sts.eu-west-1.amazonaws.com": true, "eks.eu-west-1.amazonaws.com": true,
				}, hosts)
			})
		}
	}
}

func TestTheSignersOwnProfileDirectsItsCalls(t *testing.T) {
	w := newWorld(t)
	w.behindProxy()
	w.config(ssoRole + "sso_session = corp\nendpoint_url = " + w.URL + "\n[sso-session corp]\n" + ssoPortal)
	access, _ := w.AddSSOLogin(deployer)
	w.ssoLogin("corp", access, "", time.Hour)
	w.signer(profile("dev"))
	assert.Equal(t, w.URL, "http://"+w.Calls("GetRoleCredentials")[0].Host)
}

func TestASessionTrustsOnlyABundleThatIsMeantForAWS(t *testing.T) {
	for _, config := range []string{
		"[profile active]\nca_bundle = ~/awstest-ca.pem",
		"[default]\nca_bundle = ~/awstest-ca.pem\n[profile active]",
		"[default]\nca_bundle = ~/awstest-ca.pem\n[profile active]\nca_bundle = ~/store.pem\nendpoint_url = https://127.0.0.1:1",
	} {
		w := newWorld(t)
		w.behindProxy()
		awstest.Unsetenv(t, "AWS_CA_BUNDLE")
		w.env("AWS_PROFILE=active")
		w.config(awstest.SSOSessionINI("corp") + config)
		access, _ := w.AddSSOLogin(deployer)
		w.ssoLogin("corp", access, "", time.Hour)
		opts := awscreds.Options{Identity: identity.Identity{SSOSession: "corp", SSOAccount: awstest.Account, SSORole: "deployer"}}
		assert.Equal(t, session("deployer", "sso-user"), w.signer(opts))
		assert.NotContains(t, awscreds.ProfileCABundle(opts), "store.pem")
	}
}

func TestATokenIsShownOnlyToTheEndpointOfTheProfileThatSignedIt(t *testing.T) {
	const store = "https://127.0.0.1:1"
	w := newWorld(t)
	awstest.Unsetenv(t, "AWS_ENDPOINT_URL")
	w.config("[default]\nendpoint_url = " + store + "\n" + w.bob.INI())
	endpoint := func(signerIsKnown bool) string {
		cfg, err := awscreds.TokenCheckConfig(awscreds.Options{}, signerIsKnown)
		require.NoError(t, err)
		return aws.ToString(sts.NewFromConfig(cfg).Options().BaseEndpoint)
	}
	assert.Equal(t, store, endpoint(true))
	assert.Empty(t, endpoint(false))
	w.env(w.alice.Env()...)
	assert.Empty(t, endpoint(true))
}
