package awscreds_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestTheOrderOfSources(t *testing.T) {
	w := newWorld(t)
	carol, dave := w.AddUser(awstest.User{Name: "carol"}), w.AddUser(awstest.User{Name: "dave"})
	w.AddRole(awstest.Role{ARN: ci, WebIdentityToken: "oidc"})

	// Each step adds a source that wins over all those before it.
	w.SetInstanceRole(deployer)
	w.env("AWS_EC2_METADATA_DISABLED=false")
	assert.Equal(t, session("deployer", "i-0a1b2c3d"), w.signer(awscreds.Options{}))

	address, authorization := w.AddContainer(deployer)
	w.env("AWS_CONTAINER_CREDENTIALS_FULL_URI="+address, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE="+w.write("pod", authorization+"\n"))
	assert.Equal(t, session("deployer", "container"), w.signer(awscreds.Options{}))

	w.write(".aws/credentials", "[default]\n"+w.alice.INI()+"[staging]\n"+w.bob.INI())
	assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{}))

	w.env("AWS_PROFILE=staging")
	assert.Equal(t, w.bob.ARN, w.signer(awscreds.Options{}))

	w.env("AWS_ROLE_ARN="+ci, "AWS_ROLE_SESSION_NAME=pod", "AWS_WEB_IDENTITY_TOKEN_FILE="+w.write("jwt", "oidc\n"))
	assert.Equal(t, session("ci", "pod"), w.signer(awscreds.Options{}))

	w.env(carol.Env()...)
	assert.Equal(t, carol.ARN, w.signer(awscreds.Options{}))

	opts := awscreds.Options{Keys: new(dave.Credentials())}
	assert.Equal(t, dave.ARN, w.signer(opts))

	opts.Profile = "staging"
	assert.Equal(t, w.bob.ARN, w.signer(opts))
}

func TestTheAWSCLIOrderPutsAProfilesRoleBeforeWebIdentity(t *testing.T) {
	w := newWorld(t)
	w.AddRole(awstest.Role{ARN: ci, WebIdentityToken: "oidc"})
	w.config("[default]\nrole_arn = " + deployer + "\nsource_profile = base\n[profile base]\n" + w.alice.INI())
	w.env("AWS_ROLE_ARN="+ci, "AWS_WEB_IDENTITY_TOKEN_FILE="+w.write("jwt", "oidc"))
	assert.Equal(t, session("ci", "EKSGetTokenAuth"), w.signer(awscreds.Options{Rules: identity.SDKRules}))
	assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(awscreds.Options{}))
}

func TestProfilesThatAssumeARole(t *testing.T) {
	for name, setUp := range map[string]func(*world) (settings, caller string){
		"source_profile": func(w *world) (string, string) {
			return "source_profile = base\n[profile base]\n" + w.alice.INI(), w.alice.ARN
		},
		"its own keys": func(w *world) (string, string) { return "source_profile = ops\n" + w.alice.INI(), w.alice.ARN },
		"a chain": func(w *world) (string, string) {
			return "source_profile = hop\n[profile hop]\nrole_arn = " + ci + "\nrole_session_name = hop\nsource_profile = base\n" +
				"[profile base]\n" + w.alice.INI(), session("ci", "hop")
		},
		"web identity": func(w *world) (string, string) {
			w.AddRole(awstest.Role{ARN: ci, WebIdentityToken: "oidc"})
			return "source_profile = web\n[profile web]\nrole_arn = " + ci + "\nweb_identity_token_file = " + w.write("jwt", "oidc"),
				session("ci", "EKSGetTokenAuth")
		},
		"Environment": func(w *world) (string, string) {
			w.env(w.bob.Env()...)
			return "credential_source = Environment", w.bob.ARN
		},
		"EcsContainer": func(w *world) (string, string) {
			address, authorization := w.AddContainer(ci)
			w.env("AWS_CONTAINER_CREDENTIALS_FULL_URI="+address, "AWS_CONTAINER_AUTHORIZATION_TOKEN="+authorization)
			return "credential_source = EcsContainer", session("ci", "container")
		},
		"Ec2InstanceMetadata": func(w *world) (string, string) {
			w.SetInstanceRole(ci)
			w.env("AWS_EC2_METADATA_DISABLED=false")
			return "credential_source = Ec2InstanceMetadata", session("ci", "i-0a1b2c3d")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			settings, caller := setUp(w)
			w.config("[profile ops]\nrole_arn = " + deployer + "\n" + settings)
			assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(profile("ops")))
			calls := w.Calls("AssumeRole")
			assert.Equal(t, caller, calls[len(calls)-1].Caller)

			w.signer(profile("ops"))
			assert.Len(t, w.Calls("AssumeRole"), len(calls), "the second token is from the cache")
			assert.LessOrEqual(t, w.Count("AssumeRoleWithWebIdentity"), 1)
		})
	}
}

// In each case the instance's role is there to fall back on, and must not be used.
func TestABrokenSourceNeverYieldsAnotherIdentity(t *testing.T) {
	for want, setUp := range map[string]func(*world){
		"lacks AWS_ACCESS_KEY_ID or AWS_SECRET_ACCESS_KEY": func(w *world) { w.env(w.alice.Env()[0]) },
		`no AWS profile "typo"`:                            func(w *world) { w.env("AWS_PROFILE=typo") },
		`no AWS profile "old"`:                             func(w *world) { w.env("AWS_DEFAULT_PROFILE=old") },
		`no AWS profile "gone"`:                            func(w *world) { w.config("[default]\nrole_arn = " + ci + "\nsource_profile = gone") },
		`"default" has no credentials`:                     func(w *world) { w.config("[default]\nsso_region = us-east-1") },
		`there is no sso-session "corp"`:                   func(w *world) { w.config("[default]\nsso_session = corp\n" + w.alice.INI()) },
		`"base" has no credentials`:                        func(w *world) { w.config("[default]\nrole_arn = " + ci + "\nsource_profile = base\n[profile base]") },
		"partial credentials":                              func(w *world) { w.config("[default]\naws_access_key_id = AKIA") },
		"line 3 gives aws_secret_access_key no value":      func(w *world) { w.config("[default]\naws_access_key_id = AKIA\naws_secret_access_key =") },
		"a line end":                                       func(w *world) { w.env(w.alice.Env()[0], w.alice.Env()[1]+"\r") },
		"reading the AWS settings":                         func(w *world) { w.env("AWS_SHARED_CREDENTIALS_FILE=" + w.home) },
		"line 1 is not a whole heading":                    func(w *world) { w.config("[default\n" + w.alice.INI()) },
		"AWS_ROLE_ARN is not":                              func(w *world) { w.env("AWS_WEB_IDENTITY_TOKEN_FILE=jwt") },
		"reading the web identity token":                   func(w *world) { w.env("AWS_WEB_IDENTITY_TOKEN_FILE=jwt", "AWS_ROLE_ARN="+ci) },
		"names its issuer": func(w *world) {
			w.env("AWS_WEB_IDENTITY_TOKEN_FILE="+w.write("jwt", w.alice.SecretAccessKey), "AWS_ROLE_ARN="+ci)
		},
		"Pod Identity association": func(w *world) {
			address, _ := w.AddContainer(ci)
			w.env("AWS_CONTAINER_CREDENTIALS_FULL_URI=" + address)
		},
		"it must use https":         func(w *world) { w.env("AWS_CONTAINER_CREDENTIALS_FULL_URI=agent/credentials") },
		"unknown credential_source": func(w *world) { w.config("[default]\nrole_arn = " + ci + "\ncredential_source = Laptop") },
		"lacks sso_start_url":       func(w *world) { w.config("[default]\nsso_account_id = 111122223333") },
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			w.SetInstanceRole(deployer)
			w.env("AWS_EC2_METADATA_DISABLED=false")
			setUp(w)
			assert.Contains(t, w.failure(awscreds.Options{Rules: identity.SDKRules}), want)
			if want != `"default" has no credentials` && want != "reading the AWS settings" { // There the AWS CLI goes on, and we warn.
				assert.Contains(t, w.failure(awscreds.Options{}), want)
			}
			assert.Zero(t, w.Count("InstanceMetadata"))
		})
	}
}

func TestABrokenFileStopsAllButKeysThatWereGiven(t *testing.T) {
	w := newWorld(t)
	w.config("[default\n")
	w.env(w.alice.Env()...)
	assert.Contains(t, w.failure(role(deployer)), "line 1 is not a whole heading")

	var stderr strings.Builder
	opts := role(deployer)
	opts.Stderr, opts.Keys = &stderr, &aws.Credentials{AccessKeyID: w.bob.AccessKeyID, SecretAccessKey: w.bob.SecretAccessKey}
	w.signer(opts)
	assert.Equal(t, w.bob.ARN, w.Calls("AssumeRole")[0].Caller)
	assert.Contains(t, stderr.String(), "line 1 is not a whole heading")
}

func TestNoCredentialsListsWhereItLooked(t *testing.T) {
	w := newWorld(t)
	text := w.failure(awscreds.Options{})
	for _, place := range []string{"AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE", `profile "default"`, w.home, "container", "AWS_EC2_METADATA_DISABLED"} {
		assert.Contains(t, text, place)
	}
	assert.Zero(t, w.Count(""))

	cfg, err := awscreds.LoadConfig(t.Context(), awscreds.Options{})
	require.NoError(t, err)
	_, err = cfg.Credentials.Retrieve(t.Context())
	assert.Equal(t, text, problem.Text(err))

	w.env("AWS_EC2_METADATA_DISABLED=false")
	assert.Contains(t, w.failure(awscreds.Options{}), "metadata service, which gave no role")
	w.Inject("InstanceMetadata", awstest.Hang, awstest.Always)
	assert.Contains(t, w.failure(awscreds.Options{}), "no AWS credentials found")
}

func TestLoadConfigSignsAsATokenWould(t *testing.T) {
	w := newWorld(t)
	w.config("[profile ops]\n" + w.alice.INI())
	w.env(w.bob.Env()...)
	opts := role(deployer)
	opts.Profile = "ops"
	const words = "role " + deployer + `, assumed with the keys in profile "ops"`

	origin, err := awscreds.Find(opts)
	require.NoError(t, err)
	assert.Equal(t, words, origin.String())
	assert.Equal(t, []any{awscreds.StoredKeys, "ops"}, []any{origin.Kind, origin.Profile})
	cfg, err := awscreds.LoadConfig(t.Context(), opts)
	require.NoError(t, err)
	assert.Zero(t, w.Count(""))

	who, err := sts.NewFromConfig(cfg).GetCallerIdentity(t.Context(), nil)
	require.NoError(t, err)
	assert.Equal(t, session("deployer", "EKSGetTokenAuth"), *who.Arn)
	assert.Equal(t, w.alice.ARN, w.Calls("AssumeRole")[0].Caller)
	creds, err := cfg.Credentials.Retrieve(t.Context())
	require.NoError(t, err)
	assert.Equal(t, words, creds.Source)
}

func TestTokenWarnsOnlyWhenTheAWSCLIWouldPickAnother(t *testing.T) {
	w := newWorld(t)
	warnings := func(rules identity.Rules) string {
		var stderr strings.Builder
		w.signer(awscreds.Options{Rules: rules, Stderr: &stderr})
		return stderr.String()
	}
	process := "[default]\ncredential_process = " + w.helperLine(helper{Stdout: answer(w.bob)}) + "\n"
	w.config(process)
	w.write(".aws/credentials", "[default]\n"+w.alice.INI())
	assert.Empty(t, warnings(identity.SDKRules))

	w.write(".aws/credentials", "")
	w.config(process + w.alice.INI())
	assert.Regexp(t, `the keys in profile "default", where the AWS CLI would use the credential_process .*eksauth eks get-token`,
		warnings(identity.SDKRules))
	assert.Empty(t, warnings(identity.CLIRules))
}

func TestProviderKeysWorkWhateverTheProfile(t *testing.T) {
	w := newWorld(t)
	w.config("[profile broken]\nnonsense\n[profile half]\nrole_arn = " + ci)
	for _, name := range []string{"missing", "broken", "half"} {
		w.env("AWS_PROFILE=" + name)
		opts := role(deployer)
		opts.Keys, opts.NoCache = new(w.bob.Credentials()), true
		assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(opts))
	}
}

func TestABlocksEnvIsLaidOverTheProcesss(t *testing.T) {
	w, elsewhere := newWorld(t), awstest.New(t)
	elsewhere.AddRole(awstest.Role{ARN: deployer})
	w.write("team/config", "[profile ops]\ncredential_process = "+w.helperLine(helper{Stdout: "$KEYS"}))
	opts := role(deployer)
	opts.Env = map[string]string{
		"AWS_CONFIG_FILE": "$TEAM/config", "TEAM": "~/team", "AWS_PROFILE": "ops", "AWS_ENDPOINT_URL": elsewhere.URL,
		"KEYS": answer(elsewhere.AddUser(awstest.User{Name: "carol"})),
	}
	_, err := awscreds.Retrieve(t.Context(), opts)
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, []int{w.Count(""), elsewhere.Count("AssumeRole")})
}

func TestTheMachinesSourcesAtTheirEdges(t *testing.T) {
	w := newWorld(t)
	w.AddRole(awstest.Role{ARN: ci, Lifetime: -time.Hour})
	w.SetInstanceRole(ci)
	w.env("AWS_EC2_METADATA_DISABLED=false")
	var stderr strings.Builder
	signer, err := awscreds.Retrieve(t.Context(), awscreds.Options{Stderr: &stderr})
	require.NoError(t, err)
	assert.False(t, signer.Expired())
	assert.Contains(t, stderr.String(), "using them all the same")

	address, authorization := w.AddContainer(deployer)
	w.env("AWS_CONTAINER_CREDENTIALS_FULL_URI="+address, "AWS_CONTAINER_AUTHORIZATION_TOKEN="+authorization)
	w.Inject("ContainerCredentials", awstest.Throttle, 2)
	assert.Equal(t, session("deployer", "container"), w.signer(awscreds.Options{}))
	assert.Equal(t, 3, w.Count("ContainerCredentials"))
}

// Go never sends a request for loopback to a proxy, so the agent has a name that only a proxy could answer for.
func TestTheContainersTokenNeverGoesToAProxy(t *testing.T) {
	w := newWorld(t)
	var proxied atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { proxied.Add(1) }))
	defer proxy.Close()
	const unreachable = "https://agent..invalid" // Not a domain name, so it is not even looked up.
	w.env("HTTPS_PROXY="+proxy.URL, "AWS_MAX_ATTEMPTS=1", "AWS_CONTAINER_CREDENTIALS_FULL_URI="+unreachable)
	assert.Contains(t, w.failure(awscreds.Options{}), "no such host")
	assert.Zero(t, proxied.Load())

	w.env(append(w.alice.Env(), "AWS_ENDPOINT_URL="+unreachable)...)
	w.failure(role(deployer))
	assert.Positive(t, proxied.Load(), "a call to STS does go there")
}

func TestProfileCABundleIsWhatANewShellWouldLack(t *testing.T) {
	w := newWorld(t)
	w.config("[default]\nca_bundle = ~/all.pem\n[profile same]\nca_bundle = ~/all.pem\n[profile corp]\nca_bundle = ~/corp.pem\n[profile none]")
	assert.Equal(t, filepath.Join(w.home, "corp.pem"), awscreds.ProfileCABundle(profile("corp")))
	assert.Empty(t, awscreds.ProfileCABundle(profile("same"))+awscreds.ProfileCABundle(profile("none")))
	w.env("AWS_CA_BUNDLE=other.pem")
	assert.Empty(t, awscreds.ProfileCABundle(profile("corp")))
}
