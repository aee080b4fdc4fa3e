package login_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestTheAWSCLIReadsWhatWasAppended(t *testing.T) {
	const old = "[profile old]\nregion = ap-south-1"
	for name, before := range map[string]string{
		"no file":            "",
		"a comment ends it":  old + "\n# [profile next]",
		"CRLF":               strings.ReplaceAll(old+"\n", "\n", "\r\n"),
		"no last line end":   old,
		"indented, and link": "  [profile old]\n    region = ap-south-1\n    s3 =\n      use_accelerate_endpoint = true\n",
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.AWS.SetSSORoles(awstest.RoleARN("dev+ops=a,b.c@d"))
			m.AWS.SetAccountName(awstest.Account, "prod\n[default]\ncredential_process = false")
			m.addCluster(awstest.Account)
			path := filepath.Join(m.Home, ".aws", "config")
			require.NoError(t, os.RemoveAll(filepath.Dir(path)))
			if strings.HasSuffix(name, "link") {
				require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
				require.NoError(t, os.Symlink(m.WriteFile("dotfiles/aws", before), path))
				path = filepath.Join(m.Home, "dotfiles", "aws")
			} else if before != "" {
				m.WriteFile(".aws/config", before)
			}

			var after string
			for range 2 {
				m.login("eksauth", awstest.StartURL+"/#/", "--sso-region", awstest.SSORegion)
				m.Run("eksauth", "sync", "--region", awstest.Region, "--write-profiles")
				if after == "" {
					after = m.read(path)
				}
			}
			assert.Equal(t, after, m.read(path), "a second time adds nothing")
			assert.True(t, strings.HasPrefix(after, before), after)
			assert.NotContains(t, after, "credential_process")
			assert.Contains(t, m.signer("aws", "dev+ops=a,b.c@d-"+awstest.Account), ":assumed-role/dev+ops=a,b.c@d/")
			if before != "" {
				assert.Equal(t, "ap-south-1\n", m.Run("aws", "configure", "get", "region", "--profile", "old"))
			}
		})
	}
}

func TestACompanysOwnAddressLeadsWhereItDoesForTheAWSCLI(t *testing.T) {
	m := newMachine(t)
	m.AWS.AddCompanyAddress("aws.example.com", awstest.StartURL+"/#/")
	m.WriteFile(".aws/config", "[sso-session work]\nsso_start_url = https://aws.example.com\nsso_region = us-east-1\n[profile dev]\nsso_session = work\n"+roleSettings)
	for _, program := range programs {
		m.login(program, "--sso-session", "work")
	}
	assert.Equal(t, ssoDeployer, m.signer("aws", "dev"))

	path := m.WriteFile(".aws/config", "")
	m.login("eksauth", "aws.example.com", "--sso-region", awstest.SSORegion, "--sso-session", "my work")
	assert.Contains(t, m.read(path), "sso_start_url = "+awstest.StartURL+"\n")
	m.login("aws", "--sso-session", "my work")

	registered := m.AWS.Calls("RegisterClient")
	require.GreaterOrEqual(t, len(registered), 3)
	for _, call := range registered {
		assert.Equal(t, awstest.StartURL, call.Params.Get("issuerUrl"))
	}
}

func TestAFirstLoginThatFailsAddsNothing(t *testing.T) {
	m := newMachine(t)
	require.NoError(t, os.RemoveAll(filepath.Join(m.Home, ".aws")))
	m.Setenv("AWS_PROFILE=from-another-job")
	m.AWS.SetAnswer(awstest.Deny)
	out := m.Login("eksauth", "login", awstest.StartURL, "--sso-region", awstest.SSORegion, "--no-browser")
	assert.Equal(t, 1, out.ExitCode)
	assert.Contains(t, out.Stderr, "hint: run `eksauth login "+awstest.StartURL+" --sso-region us-east-1` again")
	assert.NoDirExists(t, filepath.Join(m.Home, ".aws"))
}

// The command in the last line is run, and must succeed.
func TestTheLastLineNamesTheNextStep(t *testing.T) {
	for name, flags := range map[string][]string{"a session": nil, "a profile": {"--profile", "admin"}, "inline settings": {"--profile", "old"}} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			m.addCluster(awstest.Account)
			nextStep := func() string {
				out := m.Login("eksauth", append([]string{"login", "--no-browser"}, flags...)...)
				lines := strings.Split(strings.TrimSpace(out.Stderr), "\n")
				parts := strings.Split(lines[len(lines)-1], "`")
				require.Len(t, parts, 3, out.Stderr)
				return parts[1]
			}
			m.Run("/bin/sh", "-c", strings.Replace(nextStep(), "REGION", awstest.Region, 1))
			assert.Regexp(t, `^kubectl --context orchid\.\S+ auth whoami$`, nextStep())
		})
	}
}

func TestALoginNamesTheProfilesThatItDoesNotServe(t *testing.T) {
	m := newMachine(t)
	byAddress := func() string {
		return m.Login("eksauth", "login", "--no-browser", awstest.StartURL+"/#/", "--sso-region", awstest.SSORegion).Stderr
	}
	assert.Contains(t, byAddress(), "`eksauth login --profile old`")
	m.WriteFile(".aws/config", "[profile old]\nsso_start_url = "+awstest.StartURL+"/\nsso_region = "+awstest.SSORegion+"\n"+roleSettings+
		"[profile elsewhere]\nsso_start_url = https://client.awsapps.com/start\nsso_region = "+awstest.SSORegion+"\n"+roleSettings)
	assert.Contains(t, byAddress(), "`eksauth login --profile old`")

	m.login("eksauth", "--profile", "old")
	assert.Equal(t, ssoDeployer, m.signer("eksauth", "old"))
	assert.NotContains(t, byAddress(), "login --profile")
}
