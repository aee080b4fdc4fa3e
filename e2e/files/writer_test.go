//go:build unix

package files_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// updateAfter runs update-kubeconfig from a shell that has first run setUp.
func (l laptop) updateAfter(setUp string) rig.Output {
	return l.Try("/bin/sh", append([]string{"-c", setUp + ` && exec eksauth "$@"`, "sh"}, updateArgs()...)...)
}

func (l laptop) filesBesideConfig() []string {
	entries, err := os.ReadDir(filepath.Dir(l.config))
	require.NoError(l.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func mode(t *testing.T, path string) os.FileMode {
	info, err := os.Lstat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestLinksAndModesStay(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	require.Zero(t, l.updateAfter("umask 022").ExitCode)
	assert.Equal(t, os.FileMode(0o600), mode(t, l.config))

	target := l.WriteFile("dotfiles/kubeconfig", handWritten)
	require.NoError(t, os.Chmod(target, 0o640))
	require.NoError(t, os.Remove(l.config))
	require.NoError(t, os.Symlink("../dotfiles/kubeconfig", l.config))
	require.Zero(t, l.updateAfter("umask 077").ExitCode)
	assert.Equal(t, os.ModeSymlink, mode(t, l.config).Type())
	assert.Equal(t, os.FileMode(0o640), mode(t, target))
	assert.Equal(t, aws.Developer.ARN, l.whoami("--kubeconfig", target))
}

func TestAWriteThatRunsOutOfRoomLeavesTheOldFile(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save(handWritten)
	output := l.updateAfter("ulimit -f 1")
	assert.Equal(t, 1, output.ExitCode)
	assert.Contains(t, output.Stderr, "cannot write ")
	assert.Equal(t, handWritten, read(t, l.config))
	assert.Equal(t, []string{"config"}, l.filesBesideConfig())
}

func TestKubectlsLockIsOurs(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save(handWritten)
	lock := l.WriteFile(".kube/config.lock", "")
	assert.Contains(t, l.Try("kubectl", "config", "use-context", "kind").Stderr, lock, "kubectl takes this file for its lock")

	yesterday := time.Now().Add(-24 * time.Hour)
	require.NoError(t, os.Chtimes(lock, yesterday, yesterday))
	output := l.Try("eksauth", updateArgs()...)
	assert.Equal(t, 1, output.ExitCode)
	assert.Contains(t, output.Stderr, "remove "+lock)
	assert.Equal(t, handWritten, read(t, l.config))
}

func TestThirtyTwoWritersLoseNoEntry(t *testing.T) {
	l := newLaptop(t)
	l.save(handWritten)
	var writers []*exec.Cmd
	for i := range 32 {
		writer := l.Command("eksauth", updateArgs("--user-alias", fmt.Sprint("writer-", i))...)
		require.NoError(t, writer.Start())
		writers = append(writers, writer)
	}
	for _, writer := range writers {
		assert.NoError(t, writer.Wait())
	}
	config := l.view()
	assert.Len(t, config["contexts"], 33)
	assert.Len(t, config["users"], 33)
	requireLinesKept(t, handWritten, read(t, l.config), "current-context")
	assert.Equal(t, []string{"config"}, l.filesBesideConfig())
}

// startAndAwait starts a command, and returns once path exists or the command has ended.
func startAndAwait(t *testing.T, command *exec.Cmd, path string) (ended <-chan error) {
	require.NoError(t, command.Start())
	done := make(chan error, 1)
	go func() { done <- command.Wait() }()
	for len(done) == 0 {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		time.Sleep(20 * time.Microsecond)
	}
	return done
}

func TestKillsLeaveTheOldFileOrTheNew(t *testing.T) {
	l := newLaptop(t)
	old := handWritten + strings.Repeat("# "+strings.Repeat("padding ", 100)+"\n", 200)
	l.save(old)
	l.update()
	merged := read(t, l.config)
	lock, temporary := l.config+".lock", filepath.Join(filepath.Dir(l.config), ".config.eksauth-new")

	r := rand.New(rand.NewPCG(1, 2))
	kills, midWrite := 0, 0
	for attempt := 0; kills < 200; attempt++ {
		require.Less(t, attempt, 5000, "the writer keeps finishing before it can be killed")
		l.save(old)
		// Half of the kills are timed from taking the lock, and half from starting to write.
		command := l.Command("eksauth", updateArgs()...)
		ended := startAndAwait(t, command, []string{lock, temporary}[kills%2])
		time.Sleep(time.Duration(r.IntN([]int{8000, 300}[kills%2])) * time.Microsecond)
		_ = command.Process.Kill()
		if <-ended; command.ProcessState.Sys().(syscall.WaitStatus).Signaled() {
			kills++
		}
		if now := read(t, l.config); now != old && now != merged {
			t.Fatalf("kill %d left a file of %d bytes that is neither the old one nor the new", kills, len(now))
		}
		if _, err := os.Stat(temporary); err == nil {
			midWrite++
		}
		l.update()
		require.Equal(t, merged, read(t, l.config))
		require.Equal(t, []string{"config"}, l.filesBesideConfig())
	}
	t.Logf("%d of %d kills came between starting the new file and renaming it", midWrite, kills)
	assert.Positive(t, midWrite)
}

func TestASignalReleasesTheLock(t *testing.T) {
	t.Parallel()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // Under nohup, children would otherwise inherit an ignored SIGHUP.
	for _, sent := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		// With the link's lock taken, the writer waits for the target's, which kubectl holds.
		l := newLaptop(t)
		l.save("")
		target := l.WriteFile("target", handWritten)
		require.NoError(t, os.Remove(l.config))
		require.NoError(t, os.Symlink(target, l.config))
		l.WriteFile("target.lock", "")

		command := l.Command("eksauth", updateArgs()...)
		ended := startAndAwait(t, command, l.config+".lock")
		require.NoError(t, command.Process.Signal(sent))
		<-ended
		assert.Equal(t, 1, command.ProcessState.ExitCode(), sent)
		assert.Equal(t, []string{"config"}, l.filesBesideConfig(), sent)
		assert.Equal(t, handWritten, read(t, target))
	}
}

// Only root can make a file whose owner is not in its group. Anyone else's run shows just that the group stays.
func TestOnesOwnFileIsWrittenWhateverItsGroup(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	home, err := os.MkdirTemp("", "other-user")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	program, path := filepath.Join(home, "eksauth"), filepath.Join(home, "config")
	require.NoError(t, os.WriteFile(program, []byte(read(t, filepath.Join(l.Bin, "eksauth"))), 0o755))
	l.Unsetenv("HTTPS_PROXY", "AWS_CA_BUNDLE")
	l.Setenv(append(aws.Env(), "HOME="+home)...)

	for before, after := range map[os.FileMode]os.FileMode{0o600: 0o600, 0o640: 0o600, 0o664: 0o644} {
		require.NoError(t, os.WriteFile(path, []byte(handWritten), before))
		require.NoError(t, os.Chmod(path, before))
		command := l.Command(program, updateArgs("--kubeconfig", path)...)
		if command.Dir = home; os.Geteuid() == 0 {
			const user = 54321
			require.NoError(t, errors.Join(os.Chown(home, user, user), os.Chown(path, user, 0)))
			command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
		} else {
			after = before
		}
		output := rig.Capture(t, command)
		require.Zero(t, output.ExitCode, output)
		assert.Contains(t, read(t, path), orchid.ARN)
		assert.Equal(t, after, mode(t, path))
	}
}

func TestInputPastTheLimitsIsRefusedInLittleMemory(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	// Four million items, whose tree alone would take most of a gigabyte.
	dense := "x-items:\n" + strings.Repeat("- a\n", 4_000_000)
	bomb := "a0: &a0 lol\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i+1, i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for _, c := range []struct{ text, want string }{
		{dense + dense, "larger than 16 MiB"},
		{dense + "users: " + strings.Repeat("[", 101) + strings.Repeat("]", 101), "nested more than 100 deep"},
		{dense + bomb, "aliases expand to more than 16 MiB"},
		{bomb, "aliases expand to more than 16 MiB"},
	} {
		l.save(c.text)
		// The kernel enforces the bound. A child's own account of its memory includes this process's.
		output := l.updateAfter("ulimit -d 200000")
		assert.Equal(t, 1, output.ExitCode)
		assert.Contains(t, output.Stderr, c.want)
	}
}
