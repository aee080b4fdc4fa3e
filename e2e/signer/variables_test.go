package signer_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// variablesOfTheAWSCLI returns the variables that one of botocore's modules names.
func variablesOfTheAWSCLI(t *testing.T, module string) []string {
	paths, err := filepath.Glob(filepath.Join(filepath.Dir(rig.Tool(t, "aws")), "..", "lib", "python3*", "site-packages", "awscli", "botocore", module))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	code, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	var names []string
	for _, match := range regexp.MustCompile(`['"]((?:AWS|BOTO)_[A-Z0-9_]+)['"]`).FindAllSubmatch(code, -1) {
		names = append(names, string(match[1]))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestTheAWSCLIHeedsNoVariableThatTheListLacks(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws")
	isListed := func(name string) bool { return identity.EffectOf(name) != identity.NoEffect }
	// The account's id only helps to choose an endpoint.
	assert.Equal(t, []string{"AWS_ACCOUNT_ID"}, slices.DeleteFunc(variablesOfTheAWSCLI(t, "credentials.py"), isListed))

	awsCLI := m.startAWSCLI()
	// The profile's keys are found first whatever is set, so nothing is asked of any service.
	ours, other := m.keysOf("default-credentials", false), m.keysOf("other-credentials", false)
	files := map[string]string{".aws/credentials": "[default]\n" + ours.INI() + "[other]\n" + other.INI(), "other": "[default]\n" + other.INI()}
	changesSigner := func(name string) bool {
		s := setup{files: files, env: []string{name + "=other"}}
		return m.try(s, awsCLI(getToken(s)...)).Signer == other.ARN
	}
	require.True(t, changesSigner("AWS_DEFAULT_PROFILE") && changesSigner("AWS_SHARED_CREDENTIALS_FILE"), "the control")
	for _, name := range slices.DeleteFunc(variablesOfTheAWSCLI(t, "configprovider.py"), isListed) {
		assert.False(t, changesSigner(name), name)
	}
}

func TestAnEmptyProfileFlagIsNoFlag(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws")
	files := map[string]string{".aws/credentials": "[default]\n" + m.keysOf("default-credentials", false).INI() + "[p]\n" + m.keysOf("p-credentials", false).INI()}
	for signer, env := range map[string][]string{"default-credentials": nil, "p-credentials": {"AWS_PROFILE=p"}, "env-keys": m.keysOf("env-keys", false).Env()} {
		s := setup{files: files, env: env, flags: []string{"--profile", ""}}
		for _, program := range []string{"aws", "eksauth"} {
			got := m.try(s, m.program(program, getToken(s)...))
			assert.Contains(t, got.Signer, signer, "%s: %s", program, got.stderr)
		}
	}
}

func TestWhichCABundleIsTrusted(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	for name, tc := range map[string]struct {
		env    []string
		config string
		signs  bool
	}{
		"none":                        {},
		"a profile's, under the home": {config: "ca_bundle = ~/ca.pem", signs: true},
		"Python's":                    {env: []string{"REQUESTS_CA_BUNDLE=ca.pem"}, signs: true},
		"Python's, under the home":    {env: []string{"REQUESTS_CA_BUNDLE=~/ca.pem"}, signs: true},
		"AWS's before Python's":       {env: []string{"AWS_CA_BUNDLE=ca.pem", "REQUESTS_CA_BUNDLE=missing"}, signs: true},
		"a profile's before Python's": {env: []string{"REQUESTS_CA_BUNDLE=ca.pem"}, config: "ca_bundle = missing"},
	} {
		w := rig.NewWorld(t, aws, "aws", "eksauth")
		bundle, err := os.ReadFile(w.Getenv("AWS_CA_BUNDLE"))
		require.NoError(t, err)
		w.Unsetenv("AWS_CA_BUNDLE")
		w.Setenv(append(tc.env, "AWS_MAX_ATTEMPTS=1")...)
		w.WriteFile("ca.pem", string(bundle))
		w.WriteFile(".aws/config", "[default]\n"+tc.config)
		for _, program := range []string{"aws", "eksauth"} {
			output := w.Try(program, getToken(setup{flags: []string{"--role-arn", role}})...)
			assert.Equal(t, tc.signs, output.ExitCode == 0, "%s, %s: %s", name, program, output.Stderr)
		}
	}
}
