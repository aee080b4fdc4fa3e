package login_test

import (
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestBROWSERIsReadAsTheAWSCLIReadsIt(t *testing.T) {
	// Nothing may follow an item that ends in "&": the AWS CLI goes on to the next if that browser has already exited.
	for _, list := range []string{"fox --private %s", "my fox", `missing:/bin/false:"my fox" -a 'b  c' %s:fox`, "fox %s &"} {
		t.Run(list, func(t *testing.T) {
			m := newMachine(t)
			browsers := []*rig.Browser{m.InstallBrowser("fox", 0), m.InstallBrowser("my fox", 0)}
			m.Setenv("BROWSER=" + list)
			m.Run("aws", "sso", "login", "--sso-session", "work")
			out := m.Try("eksauth", "login")
			require.Zero(t, out.ExitCode, out.String())
			assert.NotContains(t, out.Stderr, "warning")

			opened := append(browsers[0].Opened(), browsers[1].Opened()...)
			require.Len(t, opened, 2)
			require.NotEqual(t, 1, len(browsers[0].Opened()), "the two programs chose different browsers")
			theirs, _, _ := strings.Cut(opened[0], "https://")
			ours, address, _ := strings.Cut(opened[1], "https://")
			assert.Equal(t, theirs, ours)
			assert.Contains(t, out.Stderr, "  https://"+address+"\n", "the address opened is the one printed")
		})
	}
}

func TestWhenXDGOpenFails(t *testing.T) {
	m := newMachine(t)
	m.Link("xdg-open", "/bin/false")
	out := m.Login("eksauth", "login", "--use-device-code")
	assert.Zero(t, out.ExitCode)
	assert.Contains(t, out.Stderr, `warning: no browser was opened: "xdg-open" failed (exit status 1)`)

	m.Setenv("WSL_DISTRO_NAME=Ubuntu")
	windows := m.InstallBrowser("wslview", 0)
	m.Run("eksauth", "login")
	assert.Len(t, windows.Opened(), 1)
}

var autoLoginArgs = []string{"token", "--cluster-name", "orchid", "--region", awstest.Region, "--auto-login", "--profile"}

// tokensAtOnce runs many token commands side by side, half of them through a role, and counts those that succeed.
func (m machine) tokensAtOnce(n int) (succeeded int) {
	outputs := make([]rig.Output, n)
	var callers sync.WaitGroup
	for i := range outputs {
		callers.Go(func() { outputs[i] = m.Try("eksauth", append(autoLoginArgs, []string{"dev", "admin"}[i%2])...) })
	}
	callers.Wait()
	for _, out := range outputs {
		if m.checked(out).ExitCode == 0 {
			assert.Regexp(m.t, `^\{.*"ExecCredential".*\}\n$`, out.Stdout)
			succeeded++
		} else {
			assert.Contains(m.t, out.Stderr, "hint: run `eksauth login ")
		}
	}
	return succeeded
}

func TestParallelCallsOpenOneBrowser(t *testing.T) {
	m := newMachine(t)
	browser := m.InstallBrowser("xdg-open", 3*time.Second)
	path := awstest.SSOLoginPath(m.Home, "work")
	for i, endLogin := range []func(){
		func() {}, // There has never been one.
		func() { m.AWS.EndSSOLogins(); m.age(path, time.Hour) },
		func() { m.AWS.EndSSOLogins(); m.age(path, -time.Hour) },
	} {
		endLogin()
		assert.Equal(t, 12, m.tokensAtOnce(12))
		assert.Len(t, browser.Opened(), i+1)
	}
}

func TestOneRefusalInTheBrowserIsEnough(t *testing.T) {
	m := newMachine(t)
	browser := m.InstallBrowser("xdg-open", 3*time.Second)
	m.AWS.SetAnswer(awstest.Deny)
	m.Setenv(`KUBERNETES_EXEC_INFO={"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "spec": {"interactive": false}}`)
	assert.Zero(t, m.tokensAtOnce(6))
	assert.Zero(t, m.tokensAtOnce(1), "the same client tries again")
	assert.Len(t, browser.Opened(), 1)

	m.AWS.SetAnswer(awstest.Approve)
	m.Run("/bin/sh", append([]string{"-c", `eksauth "$@" dev; exit`, "another client"}, autoLoginArgs...)...)
	assert.Len(t, browser.Opened(), 2)
}

func TestNoBrowserOpensUnlessAPersonAskedForIt(t *testing.T) {
	m := newMachine(t)
	withAutoLogin := func() rig.Output { return m.Try("eksauth", append(autoLoginArgs, "dev")...) }
	out := withAutoLogin()
	assert.Equal(t, 1, out.ExitCode, "with no browser, nobody would ever approve")
	assert.Contains(t, out.Stderr, "no browser was opened")

	browser := m.InstallBrowser("xdg-open", 0)
	assert.Equal(t, 1, m.getToken("eksauth", "dev").ExitCode)
	for _, name := range []string{"CI", problem.CauseVariable} {
		m.Setenv(name + "=true")
		out = withAutoLogin()
		assert.Equal(t, 1, out.ExitCode)
		assert.Contains(t, out.Stderr, "hint: run `eksauth login --profile dev`")
		m.Unsetenv(name)
	}
	assert.Contains(t, out.Stderr, problem.CausePrefix+string(problem.SSOLoginEnded))
	m.login("eksauth")
	assert.Zero(t, withAutoLogin().ExitCode)
	assert.Empty(t, browser.Opened())
}
