package login_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// running is a program that goes on while the test plays the person.
type running struct {
	machine
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

func (m machine) start(program string, args ...string) *running {
	r := &running{m, m.Command(program, args...), filepath.Join(m.t.TempDir(), "output"), make(chan struct{})}
	output, err := os.Create(r.log)
	require.NoError(m.t, err)
	defer output.Close()
	r.command.Stdout, r.command.Stderr = output, output
	require.NoError(m.t, r.command.Start())
	go func() { _ = r.command.Wait(); close(r.ended) }()
	return r
}

// address waits until the program has shown so many addresses, and returns the last.
func (r *running) address(count int) (address string) {
	r.t.Helper()
	require.EventuallyWithT(r.t, func(t *assert.CollectT) {
		lines := strings.Split(r.read(r.log), "\n  https://")
		require.Len(t, lines, count+1)
		address, _, _ = strings.Cut("https://"+lines[count], "\n")
	}, time.Minute, 50*time.Millisecond)
	return address
}

// end waits for less than the ten minutes that a page lasts.
func (r *running) end() rig.Output {
	r.t.Helper()
	select {
	case <-r.ended:
	case <-time.After(time.Minute):
		r.t.Fatalf("%s is still waiting:\n%s", r.command, r.read(r.log))
	}
	return r.checked(rig.Output{Stderr: r.read(r.log), ExitCode: r.command.ProcessState.ExitCode()})
}

func (m machine) visit(address string) {
	_, err := m.AWS.Browse(m.t.Context(), address)
	require.NoError(m.t, err)
}

func TestKubectlWaitsForALogin(t *testing.T) {
	m := newMachine(t)
	m.Install("kubectl")
	rig.StartCluster(t, m.AWS, "orchid")
	m.login("eksauth")
	m.Run("eksauth", append(syncArgs, "--auto-login")...)
	m.Run("kubectl", "config", "use-context", "orchid."+awstest.Region+"."+awstest.Account+".deployer")

	// Each case starts with no login, and with some kubectl that all show the one page that has opened.
	run := func(name string, count int, test func(t *testing.T, m machine, waiters []*running, browser *rig.Browser)) {
		t.Run(name, func(t *testing.T) {
			m := machine{m.World, t}
			m.Run("eksauth", "logout")
			browser := m.InstallBrowser("xdg-open", time.Hour)
			var waiters []*running
			for range count {
				waiter := m.start("kubectl", "auth", "whoami", "--cache-dir", t.TempDir())
				waiters = append(waiters, waiter)
				assert.Equal(t, waiters[0].address(1), waiter.address(1))
			}
			test(t, m, waiters, browser)
		})
	}
	for _, program := range programs {
		run("the tab is closed, and "+program+" logs in", 2, func(t *testing.T, m machine, waiters []*running, browser *rig.Browser) {
			m.login(program, "--sso-session", "work")
			for _, waiter := range waiters {
				assert.Contains(t, waiter.end().Stderr, ssoDeployer)
			}
			assert.Len(t, browser.Opened(), 1)
		})
	}
	run("the first is killed", 2, func(t *testing.T, m machine, waiters []*running, _ *rig.Browser) {
		require.NoError(t, waiters[0].command.Process.Kill())
		m.visit(waiters[1].address(2)) // It can open a page only with the lock.
		assert.Contains(t, waiters[1].end().Stderr, ssoDeployer)
	})
	run("the person refuses", 3, func(t *testing.T, m machine, waiters []*running, browser *rig.Browser) {
		m.AWS.SetAnswer(awstest.Deny)
		m.visit(waiters[0].address(1))
		for _, waiter := range waiters {
			out := waiter.end()
			assert.NotZero(t, out.ExitCode)
			assert.Contains(t, out.Stderr, "hint: run `eksauth login --sso-session work`")
		}
		assert.Len(t, browser.Opened(), 1)
	})
}

func TestALoginGoesOnWhenAnotherIsStoredButNotForARenewal(t *testing.T) {
	m := newMachine(t)
	m.login("eksauth")
	first := m.start("eksauth", "login", "--no-browser")
	first.address(1)
	m.age(awstest.SSOLoginPath(m.Home, "work"), -time.Hour)
	m.signer("eksauth", "dev")
	assert.Never(t, func() bool { return strings.Contains(m.read(first.log), "Logged in") }, time.Second, 100*time.Millisecond)

	m.login("eksauth")
	assert.Zero(t, first.end().ExitCode)
	assert.Equal(t, ssoDeployer, m.signer("eksauth", "dev"))
}
