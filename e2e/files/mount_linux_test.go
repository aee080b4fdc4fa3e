package files_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// inContainer runs a script in a mount namespace of its own, in which host is mounted alone at the default kubeconfig's
// path. setUp runs before that mount. Like a container, this needs user namespaces.
func (l laptop) inContainer(host, setUp, script string) rig.Output {
	command := l.Command("/bin/sh", "-ec", setUp+`
		/bin/mount --bind "$0" .kube/config
		`+script, host)
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return rig.Capture(l.t, command)
}

func TestAKubeconfigThatIsMountedOnItsOwnIsWrittenInPlace(t *testing.T) {
	t.Parallel()
	const readOnlyFolder = "/bin/mount --bind .kube .kube; /bin/mount -o remount,bind,ro .kube"
	update := "eksauth " + strings.Join(updateArgs(), " ")
	for name, setUp := range map[string]string{"a writable folder": "", "a read-only folder": readOnlyFolder} {
		l := newLaptop(t)
		l.Setenv("TMPDIR=" + t.TempDir())
		l.save("")
		host := l.WriteFile("host/config", handWritten)

		output := l.inContainer(host, setUp, update)
		require.Zero(t, output.ExitCode, "%s: %s", name, output)
		assert.Equal(t, aws.Developer.ARN, l.whoami("--kubeconfig", host))
		kept := regexp.MustCompile(`a copy of the old file is in (.*)`).FindStringSubmatch(output.Stderr)
		require.NotNil(t, kept, output.Stderr)
		assert.Equal(t, handWritten, read(t, kept[1]))
		assert.Equal(t, os.FileMode(0o600), mode(t, kept[1]))

		output = l.inContainer(host, setUp, "for i in 1 2 3 4 5 6 7 8; do "+update+" --user-alias writer-$i & done; wait")
		assert.Len(t, load(t, read(t, host)).Contexts, 10, "%s: %s", name, output)
	}
}

func TestAMountedKubeconfigStaysAsItWasIfItCannotBeWritten(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save("")
	host := l.WriteFile("host/config", handWritten)
	update := "eksauth " + strings.Join(updateArgs(), " ")
	for script, want := range map[string]string{
		"/bin/mount -o remount,bind,ro .kube/config; " + update: "make it or its mount writable",
		"ulimit -f 2; " + update:                                "the file is as it was; check the disk's free space", // The copy fits, and the new file does not.
	} {
		output := l.inContainer(host, "", script)
		assert.Equal(t, 1, output.ExitCode, output)
		assert.Contains(t, output.Stderr, want)
		assert.Equal(t, handWritten, read(t, host))
		assert.NoFileExists(t, filepath.Join(l.Home, ".kube", "config.lock"))
	}
}
