package files_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// container returns a command that runs a script in a mount namespace of its own, in which host is mounted alone at the default kubeconfig's
// path. setUp runs before that mount. Like a container, this needs user namespaces.
func (l laptop) container(host, setUp, script string) *exec.Cmd {
	command := l.Command("/bin/sh", "-ec", setUp+`
		/bin/mount --bind "$0" .kube/config
		`+script, host)
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return command
}

func (l laptop) inContainer(host, setUp, script string) rig.Output {
	return rig.Capture(l.t, l.container(host, setUp, script))
}

const readOnlyFolder = "/bin/mount --bind .kube .kube; /bin/mount -o remount,bind,ro .kube"

func TestAKubeconfigThatIsMountedOnItsOwnIsWrittenInPlace(t *testing.T) {
	t.Parallel()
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

func TestAWriteIntoAMountWhoseFileTheHostReplacedFails(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save("")
	host := l.WriteFile("host/config", handWritten)
	update := "eksauth " + strings.Join(updateArgs(), " ")

	output := l.inContainer(host, "", update+` --kubeconfig "$0" >/dev/null; `+update+" --alias lost")
	assert.Equal(t, 1, output.ExitCode, output)
	assert.Empty(t, output.Stdout)
	assert.Contains(t, output.Stderr, "the mount at "+l.config+" is of a file that has since been replaced")
	assert.Equal(t, []string{"config"}, l.filesBesideConfig())

	output = l.inContainer(host, "", update+" --alias kept")
	assert.Zero(t, output.ExitCode, "in a new container: %s", output)
	assert.Equal(t, aws.Developer.ARN, l.whoami("--kubeconfig", host, "--context", "kept"))
}

// A renewal uses up the refresh token, so its result must not go where the host cannot see it.
func TestALoginIsRenewedInAMountOnlyWhileTheHostSeesIt(t *testing.T) {
	t.Parallel()
	portal := rig.StartAWS(t)
	portal.SetSSORoles(awstest.RoleARN("View"))
	l := laptop{World: rig.NewWorld(t, portal, "eksauth"), t: t}
	l.save("")
	l.WriteFile(".aws/config", "[sso-session work]\nsso_start_url = "+awstest.StartURL+"\nsso_region = "+awstest.SSORegion+"\n")
	mounted, err := portal.StoreSSOLogin(l.Home, "work", -time.Hour)
	require.NoError(t, err)
	expired := read(t, mounted)
	host, mount := l.WriteFile("host/login", expired), "/bin/mount --bind host/login "+mounted
	token := "eksauth eks get-token --cluster-name orchid --region eu-west-1 --sso-session work --sso-role View --sso-account " + awstest.Account

	output := l.inContainer("/dev/null", mount, "/bin/cp host/login host/new; /bin/mv host/new host/login; "+token)
	assert.Equal(t, 1, output.ExitCode, output)
	assert.Contains(t, output.Stderr, "the mount at "+mounted)
	assert.Empty(t, portal.Calls("CreateToken"))

	output = l.inContainer("/dev/null", mount, token)
	assert.Zero(t, output.ExitCode, output)
	assert.Len(t, portal.Calls("CreateToken"), 1)
	assert.NotEqual(t, expired, strings.TrimSpace(read(t, host)))
}

func TestAfterAWriteInPlaceWasCutShortTheNextRunNamesTheCopy(t *testing.T) {
	t.Parallel()
	update := "eksauth " + strings.Join(updateArgs(), " ")
	for name, setUp := range map[string]string{"a writable folder": "", "a read-only folder": readOnlyFolder} {
		l := newLaptop(t)
		l.Setenv("TMPDIR=" + t.TempDir())
		l.Link("cp", "/bin/cp")
		l.save("")
		host := l.WriteFile("host/config", handWritten)
		output := l.inContainer(host, setUp, update)
		kept := regexp.MustCompile(`a copy of the old file is in (.*)`).FindStringSubmatch(output.Stderr)
		require.NotNil(t, kept, output.Stderr)
		merged, pending := read(t, host), kept[1]+".pending"

		for attempt := 0; ; attempt++ {
			require.Less(t, attempt, 500, "the writer keeps finishing before it can be killed")
			l.WriteFile("host/config", handWritten)
			command := l.container(host, setUp, "exec "+update)
			ended := startAndAwait(t, command, pending)
			_ = command.Process.Kill()
			<-ended
			if _, err := os.Stat(pending); err == nil {
				break
			}
		}
		// A kill seldom falls between the first byte and the last, so the test leaves what one would.
		for _, torn := range []string{handWritten + merged[len(handWritten):], merged[:strings.Index(merged, "\ncontexts:")+1]} {
			l.WriteFile("host/config", torn)
			for _, script := range []string{"eksauth repair --write", "eksauth doctor", update} {
				output = l.inContainer(host, setUp, script)
				assert.Equal(t, 1, output.ExitCode, "%s: %s", name, output)
				assert.Contains(t, output.Stdout+output.Stderr, kept[1], name)
				require.Equal(t, []string{torn, handWritten}, []string{read(t, host), read(t, kept[1])})
			}
		}
		restore := regexp.MustCompile("run `(.*)`").FindStringSubmatch(output.Stderr)
		require.NotNil(t, restore, output.Stderr)
		output = l.inContainer(host, setUp, restore[1]+"; "+update)
		require.Zero(t, output.ExitCode, "%s: %s", name, output)
		assert.Equal(t, merged, read(t, host))
		assert.NoFileExists(t, pending)
	}
}
