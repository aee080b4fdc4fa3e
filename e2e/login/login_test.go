// Package login_test holds eksauth's logins to the real AWS CLI: each must use, renew and end the other's.
package login_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const (
	roleSettings    = "sso_account_id = " + awstest.Account + "\nsso_role_name = deployer\n"
	ssoDeployer     = "arn:aws:sts::" + awstest.Account + ":assumed-role/deployer/sso-user"
	consoleDeployer = "arn:aws:sts::" + awstest.Account + ":assumed-role/deployer/console"
)

var programs = []string{"aws", "eksauth"}

// machine has both programs, no keys, and a stand-in of its own. Profile dev is the deployer by the session work,
// profile admin assumes a role from it, and profile old has the inline settings.
type machine struct {
	*rig.World
	t *testing.T
}

func newMachine(t *testing.T) machine {
	t.Parallel()
	m := machine{rig.NewWorld(t, rig.StartAWS(t), programs...), t}
	m.DropKeys()
	m.AWS.SetSSORoles(awstest.RoleARN("deployer"))
	m.WriteFile(".aws/config", awstest.SSOSessionINI("work")+"sso_registration_scopes = sso:account:access\n"+
		"[profile dev]\nsso_session = work\n"+roleSettings+
		"[profile admin]\nsource_profile = dev\nrole_arn = "+m.AWS.AddRole(awstest.Role{ARN: awstest.RoleARN("admin")})+"\n"+
		"[profile old]\nsso_start_url = "+awstest.StartURL+"\nsso_region = "+awstest.SSORegion+"\n"+roleSettings)
	return m
}

// checked demands that a program printed no secret of any login.
func (m machine) checked(out rig.Output) rig.Output {
	m.t.Helper()
	for _, secret := range m.AWS.SSOSecrets() {
		assert.NotContains(m.t, out.String(), secret)
	}
	return out
}

func (m machine) login(program string, flags ...string) {
	m.t.Helper()
	args := append([]string{"login", "--no-browser"}, flags...)
	if program == "aws" {
		args = append([]string{"sso"}, args...)
	}
	out := m.checked(m.Login(program, args...))
	require.Zero(m.t, out.ExitCode, out.String())
}

func (m machine) getToken(program, profile string) rig.Output {
	m.t.Helper()
	return m.checked(m.Try(program, "--region", awstest.Region, "eks", "get-token", "--cluster-name", "orchid", "--profile", profile))
}

func (m machine) signer(program, profile string) string {
	m.t.Helper()
	out := m.getToken(program, profile)
	require.Zero(m.t, out.ExitCode, out.String())
	var credential struct{ Status struct{ Token string } }
	require.NoError(m.t, json.Unmarshal([]byte(out.Stdout), &credential))
	who, err := m.AWS.WhoSigned(credential.Status.Token, "orchid")
	require.NoError(m.t, err)
	return who
}

// storeConsoleLogin leaves what `aws login --profile console` would, in place of the other profiles, and returns its file.
func (m machine) storeConsoleLogin() string {
	m.t.Helper()
	m.WriteFile(".aws/config", "[profile console]\nregion = us-east-2\nlogin_session = "+consoleDeployer+"\n")
	login, err := m.AWS.AddConsoleLogin(awstest.RoleARN("deployer"), time.Hour)
	require.NoError(m.t, err)
	return m.WriteFile(fmt.Sprintf(".aws/login/cache/%x.json", sha256.Sum256([]byte(consoleDeployer))), string(login))
}

func (m machine) read(path string) string {
	m.t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(m.t, err)
	return string(data)
}

// age makes the login in a file end after left, and empties both programs' caches of role sessions.
func (m machine) age(path string, left time.Duration) {
	m.t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(m.t, err)
	end := fmt.Appendf(nil, `"expiresAt": %q`, time.Now().Add(left).UTC().Format(time.RFC3339))
	require.NoError(m.t, os.WriteFile(path, regexp.MustCompile(`"expiresAt": ?"[^"]*"`).ReplaceAll(data, end), 0o600))
	require.NoError(m.t, os.RemoveAll(filepath.Join(m.Home, ".aws", "cli")))
	m.Run("eksauth", "cache", "clear")
}

// shape returns the mode of a stored login and the names of its fields.
func (m machine) shape(path string) []string {
	m.t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(m.t, err)
	var fields map[string]string
	require.NoError(m.t, json.Unmarshal(data, &fields))
	info, err := os.Stat(path)
	require.NoError(m.t, err)
	return append(slices.Sorted(maps.Keys(fields)), info.Mode().String(), fields["startUrl"], fields["region"])
}

func TestEachProgramSignsWithTheOthersLogin(t *testing.T) {
	for name, test := range map[string]struct {
		profile, loginName string
		flags              []string
	}{
		"PKCE":            {"dev", "work", []string{"--sso-session", "work"}},
		"a device code":   {"dev", "work", []string{"--profile", "dev", "--use-device-code"}},
		"inline settings": {"old", awstest.StartURL, []string{"--profile", "old"}},
	} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t)
			path := awstest.SSOLoginPath(m.Home, test.loginName)
			m.login("aws", test.flags...)
			assert.Equal(t, ssoDeployer, m.signer("eksauth", test.profile))
			shape := m.shape(path)

			require.NoError(t, os.RemoveAll(filepath.Dir(path)))
			m.login("eksauth", test.flags...)
			assert.Equal(t, ssoDeployer, m.signer("aws", test.profile))
			assert.Equal(t, shape, m.shape(path))

			registered := m.AWS.Calls("RegisterClient")
			require.Len(t, registered, 2)
			assert.Equal(t, registered[0], registered[1], "the host, scopes, grants and redirects")
			if pages := m.AWS.Calls("Authorize"); name == "PKCE" {
				require.Len(t, pages, 2)
				assert.Equal(t, pages[0].Host, pages[1].Host)
				assert.ElementsMatch(t, slices.Collect(maps.Keys(pages[0].Params)), slices.Collect(maps.Keys(pages[1].Params)))
			}
		})
	}
}

// A refresh token works once, so each renewal shows that the one before was stored whole.
func TestEachProgramRenewsTheOthersLogin(t *testing.T) {
	for i, first := range programs {
		t.Run(first, func(t *testing.T) {
			m := newMachine(t)
			m.login(first, "--sso-session", "work")
			for turn, left := range []time.Duration{-time.Hour, 14 * time.Minute, -time.Hour} {
				m.age(awstest.SSOLoginPath(m.Home, "work"), left)
				m.AWS.ResetCalls()
				assert.Equal(t, ssoDeployer, m.signer(programs[(i+1+turn)%2], "dev"))
				assert.Equal(t, 1, m.AWS.Count("CreateToken"))
			}
		})
	}
}

func TestLogoutLeavesNeitherProgramSigning(t *testing.T) {
	m := newMachine(t)
	m.login("eksauth", "--profile", "admin")
	for _, program := range programs {
		assert.Equal(t, ssoDeployer, m.signer(program, "dev"))
	}
	assert.Contains(t, m.signer("eksauth", "admin"), "assumed-role/admin/")
	path := awstest.SSOLoginPath(m.Home, "work")
	login, err := os.ReadFile(path)
	require.NoError(t, err)

	out := m.checked(m.Try("eksauth", "logout", "--sso-session", "work"))
	assert.Equal(t, rig.Output{Stderr: "Logged out of \"work\".\n"}, out)
	assert.NoFileExists(t, path)
	assert.NotZero(t, m.getToken("aws", "dev").ExitCode)
	// A copy of the login is of no use either: AWS has ended it, and no cached session answers for it.
	require.NoError(t, os.WriteFile(path, login, 0o600))
	for _, profile := range []string{"dev", "admin"} {
		out = m.getToken("eksauth", profile)
		assert.Equal(t, 1, out.ExitCode)
		assert.Contains(t, out.Stderr, "hint: run `eksauth login ")
	}
}

func TestTheAWSCLIsLogoutEndsOurLogin(t *testing.T) {
	m := newMachine(t)
	m.login("eksauth")
	assert.Equal(t, ssoDeployer, m.signer("eksauth", "dev"))
	m.Run("aws", "sso", "logout")
	assert.Equal(t, 1, m.AWS.Count("Logout"))
	assert.Equal(t, 1, m.getToken("eksauth", "dev").ExitCode)
}

func TestALoginEndsCleanly(t *testing.T) {
	m := newMachine(t)
	for _, flow := range []string{"--use-device-code=false", "--use-device-code"} {
		m.AWS.SetAnswer(awstest.Deny)
		out := m.checked(m.Login("eksauth", "login", "--no-browser", flow))
		assert.Equal(t, 1, out.ExitCode)
		assert.Contains(t, out.Stderr, "eksauth: the SSO login to \"work\" was denied\nhint: ")

		out = m.checked(m.LoginAnd(func(login *exec.Cmd, _ string) error { return login.Process.Signal(syscall.SIGINT) },
			"eksauth", "login", "--no-browser", flow))
		assert.Equal(t, 1, out.ExitCode)
		assert.True(t, strings.HasSuffix(out.Stderr, "\neksauth: interrupted\n"), out.Stderr)
	}
	assert.NoDirExists(t, filepath.Join(m.Home, ".aws", "sso"))
}

func TestEachProgramRenewsAConsoleLoginForTheOther(t *testing.T) {
	m := newMachine(t)
	path := m.storeConsoleLogin()
	for i, program := range []string{"eksauth", "aws", "eksauth"} {
		m.age(path, 4*time.Minute)
		assert.Equal(t, consoleDeployer, m.signer(program, "console"))
		assert.Equal(t, i+1, m.AWS.Count("CreateOAuth2Token"))
	}

	m.age(path, -time.Second)
	m.AWS.ResetCalls()
	var callers sync.WaitGroup
	for range 300 {
		callers.Go(func() {
			out, err := m.Command("eksauth", "token", "--cluster-name", "orchid", "--profile", "console").CombinedOutput()
			assert.NoError(t, err, string(out))
		})
	}
	callers.Wait()
	assert.Equal(t, 1, m.AWS.Count("CreateOAuth2Token"))
}

func TestAConsoleLoginThatLacksThePermissionToBeRenewed(t *testing.T) {
	m := newMachine(t)
	m.age(m.storeConsoleLogin(), -time.Second)
	m.AWS.DenyConsoleRenewals()
	for _, program := range programs {
		out := m.getToken(program, "console")
		assert.NotZero(t, out.ExitCode)
		assert.Contains(t, out.Stderr, "signin:CreateOAuth2Token", program)
		assert.NotContains(t, out.Stderr, "aws login", program)
	}
}
