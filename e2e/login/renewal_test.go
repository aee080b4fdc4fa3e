package login_test

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// dueLogin is a machine whose login has expired, and can be renewed once with the refresh token on disk.
type dueLogin struct {
	machine
	path, profile string
	// action is the call that renews it.
	action string
}

// eachKindOfLogin runs a test for an SSO login and for a session of `aws login`.
func eachKindOfLogin(t *testing.T, test func(t *testing.T, l dueLogin)) {
	t.Parallel()
	for _, kind := range []string{"sso", "console"} {
		t.Run(kind, func(t *testing.T) {
			l := dueLogin{machine: newMachine(t), profile: "dev", action: "CreateToken"}
			if kind == "sso" {
				l.login("eksauth")
				l.path = awstest.SSOLoginPath(l.Home, "work")
			} else {
				l.path, l.profile, l.action = l.storeConsoleLogin(), "console", "CreateOAuth2Token"
			}
			l.age(l.path, -time.Hour)
			l.AWS.ResetCalls()
			test(t, l)
		})
	}
}

func (l dueLogin) tokenArgs() []string {
	return []string{"token", "--cluster-name", "orchid", "--region", awstest.Region, "--profile", l.profile}
}

// assertRenews shows that the refresh token on disk is the one that AWS expects next.
func (l dueLogin) assertRenews() {
	l.t.Helper()
	l.AWS.ClearFaults()
	l.age(l.path, -time.Hour)
	before := l.AWS.Count(l.action)
	assert.Contains(l.t, l.signer("eksauth", l.profile), "/deployer/")
	assert.Equal(l.t, before+1, l.AWS.Count(l.action))
}

func TestASignalDuringARenewalLosesNoLogin(t *testing.T) {
	eachKindOfLogin(t, func(t *testing.T, l dueLogin) {
		for i, args := range [][]string{
			l.tokenArgs(),
			{"update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--profile", l.profile},
			{"sync", "--region", awstest.Region, "--profile", l.profile},
		} {
			l.age(l.path, -time.Hour)
			command, started := l.Command("eksauth", args...), make(chan struct{})
			signalled := false
			l.AWS.InjectFunc(func(call awstest.Call) awstest.Fault {
				if call.Action == l.action {
					<-started
					signalled = command.Process.Signal([]os.Signal{syscall.SIGINT, syscall.SIGTERM}[i%2]) == nil
					time.Sleep(time.Second)
				}
				return 0
			})
			require.NoError(t, command.Start())
			close(started)
			_ = command.Wait() // It may have all that it needs, or be interrupted.
			l.assertRenews()
			assert.True(t, signalled, args[0])
		}
	})
}

// doctor cannot see that a script uses a login, so it is the token program that has to ask for time.
func TestDoctorLetsARenewalFinish(t *testing.T) {
	eachKindOfLogin(t, func(t *testing.T, l dueLogin) {
		script := l.WriteFile("token.sh", "eksauth "+strings.Join(l.tokenArgs(), " ")+"\n")
		l.WriteFile(".kube/config", `{"current-context": "c", "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}],
			"clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}], "users": [{"name": "c", "user": {"exec":
			{"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "/bin/sh", "args": ["`+script+`"]}}}]}`)
		l.AWS.InjectFunc(func(call awstest.Call) awstest.Fault {
			if call.Action == l.action {
				time.Sleep(25 * time.Second)
			}
			return 0
		})
		assert.NotContains(t, l.Try("eksauth", "doctor").String(), "renewing")
		assert.Equal(t, 1, l.AWS.Count(l.action))
		l.assertRenews()
	})
}

func TestAFullDiskSpendsNoRefreshToken(t *testing.T) {
	eachKindOfLogin(t, func(t *testing.T, l dueLogin) {
		// A limit on the size of files fails a write as a full disk does.
		onFullDisk := func() rig.Output {
			return l.Try("/bin/sh", append([]string{"-c", `ulimit -f 0; exec eksauth "$@"`, "sh"}, l.tokenArgs()...)...)
		}
		before := l.read(l.path)
		out := onFullDisk()
		assert.Equal(t, 1, out.ExitCode)
		assert.Contains(t, out.Stderr, "check that the disk has room")
		assert.Equal(t, before, l.read(l.path))

		l.age(l.path, 4*time.Minute)
		assert.Zero(t, onFullDisk().ExitCode, "a login that is only due is still used")
		assert.Zero(t, l.AWS.Count(l.action))
		l.assertRenews()
	})
}

// asOrdinaryUser gives the home folder to a user whom permissions bind, and returns how to run eksauth as that user.
// That is this user, unless the tests run as root.
func (m machine) asOrdinaryUser() (uid int, run func(args ...string) rig.Output) {
	m.t.Helper()
	if os.Geteuid() != 0 {
		return os.Geteuid(), func(args ...string) rig.Output { return m.Try("eksauth", args...) }
	}
	const nobody = 65534
	m.Run("/bin/cp", filepath.Join(m.Bin, "eksauth"), m.Getenv("AWS_CA_BUNDLE"), m.Home)
	m.Setenv("AWS_CA_BUNDLE=" + filepath.Join(m.Home, filepath.Base(m.Getenv("AWS_CA_BUNDLE"))))
	require.NoError(m.t, os.Chmod(filepath.Dir(m.Home), 0o711))
	m.walk(m.Home, func(path string, _ fs.FileInfo) { require.NoError(m.t, os.Lchown(path, nobody, nobody)) })
	return nobody, func(args ...string) rig.Output {
		command := m.Command(filepath.Join(m.Home, "eksauth"), args...)
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return rig.Capture(m.t, command)
	}
}

func (m machine) walk(root string, visit func(path string, info fs.FileInfo)) {
	m.t.Helper()
	require.NoError(m.t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(path, info)
		}
		return err
	}))
}

func TestAReadOnlyHomeSpendsNoRefreshToken(t *testing.T) {
	eachKindOfLogin(t, func(t *testing.T, l dueLogin) {
		_, run := l.asOrdinaryUser()
		chmod := func(mode string) { l.Run("/bin/chmod", "-R", mode, filepath.Join(l.Home, ".aws")) }
		t.Cleanup(func() { chmod("u+w") })
		chmod("a-w")
		out := run(l.tokenArgs()...)
		assert.Equal(t, 1, out.ExitCode)
		assert.Contains(t, out.Stderr, "AWS was not asked")

		chmod("u+w")
		l.age(l.path, 4*time.Minute)
		chmod("a-w")
		out = run(l.tokenArgs()...)
		assert.Zero(t, out.ExitCode, out.Stderr)
		assert.Zero(t, l.AWS.Count(l.action))
		chmod("u+w")
		l.assertRenews()
	})
}

func TestARenewalUnderSudoLeavesTheLoginWithItsOwner(t *testing.T) {
	eachKindOfLogin(t, func(t *testing.T, l dueLogin) {
		locks, _ := filepath.Glob(filepath.Join(l.Home, ".aws", "sso", "*.lock"))
		for _, lock := range locks {
			require.NoError(t, os.Remove(lock))
		}
		uid, run := l.asOrdinaryUser()
		l.assertRenews()
		l.walk(filepath.Join(l.Home, ".aws"), func(path string, info fs.FileInfo) {
			assert.EqualValues(t, uid, info.Sys().(*syscall.Stat_t).Uid, path)
			assert.Zero(t, info.Mode().Perm()&0o077, path)
		})
		out := run(l.tokenArgs()...)
		assert.Zero(t, out.ExitCode, out.Stderr)
	})
}

func TestARenewalThroughALinkReachesTheOtherName(t *testing.T) {
	eachKindOfLogin(t, func(t *testing.T, l dueLogin) {
		for _, link := range []func(string, string) error{os.Link, os.Symlink} {
			other := filepath.Join(t.TempDir(), "login.json")
			require.NoError(t, os.Rename(l.path, other))
			require.NoError(t, link(other, l.path))
			l.assertRenews()
			assert.Equal(t, l.read(l.path), l.read(other))
		}
		l.age(l.path, -time.Hour)
		assert.Contains(t, l.signer("aws", l.profile), "/deployer/")
	})
}

// addCluster adds a cluster that can be listed, and that nothing connects to.
func (m machine) addCluster(account string) {
	m.AWS.PutCluster(awstest.Cluster{Name: "orchid", Account: account, Endpoint: "https://127.0.0.1:1", CA: rig.NewAuthority(m.t).Base64()})
}

// joinOrganisation gives the SSO user a role in each of many accounts, which have a cluster each.
func (m machine) joinOrganisation(accounts int) {
	var roles []string
	for i := range accounts {
		account := fmt.Sprintf("%012d", i+1)
		roles = append(roles, "arn:aws:iam::"+account+":role/Admin")
		m.addCluster(account)
	}
	m.AWS.SetSSORoles(roles...)
}

var syncArgs = []string{"sync", "--sso-session", "work", "--region", awstest.Region}

func TestSyncAsksOnceForARenewalThatIsRefused(t *testing.T) {
	m := newMachine(t)
	m.joinOrganisation(20)
	path, err := m.AWS.StoreSSOLogin(m.Home, "work", 10*time.Minute)
	require.NoError(t, err)
	m.WriteFile(strings.TrimPrefix(path, m.Home), strings.Replace(m.read(path), `"refreshToken":"`, `"refreshToken":"revoked`, 1))
	m.Run("eksauth", syncArgs...)
	assert.Equal(t, 20, m.AWS.Count("GetRoleCredentials"))
	assert.Equal(t, 1, m.AWS.Count("CreateToken"))
}

func TestALogoutDuringASyncLeavesNoSessionOnDisk(t *testing.T) {
	m := newMachine(t)
	m.joinOrganisation(40)
	m.login("eksauth")
	// Answers that AWS gave before the logout reach sync after it, while sync is stopped in between.
	sync, halfWay := m.Command("eksauth", syncArgs...), make(chan struct{})
	started, sessions := make(chan struct{}), 0
	m.AWS.InjectFunc(func(call awstest.Call) awstest.Fault {
		if call.Action == "GetRoleCredentials" {
			if sessions++; sessions == 20 {
				<-started
				assert.NoError(t, sync.Process.Signal(syscall.SIGSTOP))
				time.Sleep(200 * time.Millisecond) // A signal takes a moment, and the answer must come after it.
				close(halfWay)
			}
		}
		return 0
	})
	require.NoError(t, sync.Start())
	close(started)
	select {
	case <-halfWay:
	case <-time.After(2 * time.Minute):
		t.Fatal("sync did not ask for twenty sessions")
	}
	m.Run("eksauth", "logout")
	require.NoError(t, sync.Process.Signal(syscall.SIGCONT))
	assert.ErrorAs(t, sync.Wait(), new(*exec.ExitError))

	m.walk(m.Home, func(path string, info fs.FileInfo) {
		if !info.IsDir() {
			content := m.read(path)
			assert.NotContains(t, content, "secretAccessKey", path)
			assert.False(t, slices.ContainsFunc(m.AWS.SSOSecrets(), func(secret string) bool { return strings.Contains(content, secret) }), path)
		}
	})
}
