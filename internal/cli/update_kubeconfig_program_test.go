package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUpdateKubeconfigKeepsAPathToTheSameProgram(t *testing.T) {
	w := newUpdateWorld(t)
	const args = "eks, get-token, --cluster-name, orchid"
	for _, c := range []struct{ block, flags, want string }{
		{block: "command: /opt/bin/eksauth, args: [" + args + "]", want: "/opt/bin/eksauth"},
		{block: "command: /opt/bin/eksauth, args: [" + args + ", --from-a-later-release]", want: "/opt/bin/eksauth"},
		{block: "command: /opt/eksauth-0.3.0-linux-amd64, args: [token, -i, orchid]", want: "/opt/eksauth-0.3.0-linux-amd64"},
		{block: `command: 'C:\My Tools\eksauth.exe', args: [` + args + "]", want: `C:\My Tools\eksauth.exe`},
		{block: "command: ./bin/eksauth, args: [" + args + "]", want: "./bin/eksauth"},
		{block: "command: aws-vault, args: [exec, ops, --, /opt/bin/eksauth, " + args + "]", want: "/opt/bin/eksauth"},
		{block: "command: /opt/bin/aws, args: [" + args + "]", flags: "--authenticator awsCli", want: "/opt/bin/aws"},
		{block: "command: /opt/bin/aws, args: [" + args + "]", want: "eksauth"},
		{block: "command: /opt/team/login.sh, args: [" + args + "]", want: "eksauth"},
		{block: "command: /opt/bin/eksauth, args: [" + args + "]", flags: "--command eksauth", want: "eksauth"},
		{block: "command: /opt/bin/eksauth, args: [" + args + "]", flags: "--command /new/eksauth", want: "/new/eksauth"},
	} {
		w.saveEntry(orchidServer, c.block)
		_, config := w.update(append(strings.Fields(c.flags), "--name", "orchid")...)
		assert.Equal(t, c.want, config.Users[0].User.Exec.Command, c)
	}
}

func TestUpdateKubeconfigChecksTheCommand(t *testing.T) {
	w := newUpdateWorld(t)
	for command, want := range map[string]string{
		"/usr/bin/aws":       "--command names aws, but the entries are to run eksauth",
		"~/bin/eksauth":      "--command is not one program's name or path",
		"/opt/eksauth token": "--command is not one program's name or path",
		"":                   "--command is empty",
	} {
		run := w.try("--name", "orchid", "--command="+command)
		assert.Equal(t, 2, run.code)
		assert.Contains(t, run.stderr, want)
	}
	t.Chdir(w.home)
	run, config := w.update("--name", "orchid", "--command", "absent/login")
	assert.Equal(t, filepath.Join(w.home, "absent", "login"), config.Users[0].User.Exec.Command)
	assert.Contains(t, run.stderr, "will not find a program at")
	assert.Contains(t, run.stderr, "does not have a token program's name")
}

func TestUpdateKubeconfigKeepsConveniencesUntilTheyAreSwitchedOff(t *testing.T) {
	w := newUpdateWorld(t)
	for _, step := range []struct{ flags, want string }{
		{"--auto-login --cache", " --cache --auto-login"}, {"", " --cache --auto-login"}, {"--cache=false", " --auto-login"}, {"--auto-login=false", ""},
	} {
		_, config := w.update(append(strings.Fields(step.flags), "--name", "orchid")...)
		assert.Equal(t, "eks get-token --cluster-name orchid --region eu-west-1"+step.want, strings.Join(config.Users[0].User.Exec.Args, " "))
	}
}

func TestADashIsNoFileToWrite(t *testing.T) {
	w := newUpdateWorld(t)
	t.Chdir(w.home)
	for _, line := range []string{"update-kubeconfig --name orchid", "sync --profile default"} {
		run := runOnFiles(t, "", append(strings.Fields(line), "--kubeconfig", "-")...)
		assert.Equal(t, 2, run.code)
		assert.Contains(t, run.stderr, "--dry-run prints")
		assert.NoFileExists(t, "-")
	}
}

func TestRepairSetsTheCommandOfThatProgramAlone(t *testing.T) {
	newUpdateWorld(t)
	ours := strings.Replace(withRegion, "aws-iam-authenticator", "eksauth", 1)
	run := runOnFiles(t, ours, "repair", "-", "--command", "/opt/bin/eksauth")
	require.Equal(t, strings.Replace(ours, "eksauth", "/opt/bin/eksauth", 1), run.stdout)
	assert.Equal(t, run.stdout, runOnFiles(t, run.stdout, "repair", "-", "--authenticator", "eksauth").stdout)

	run = runOnFiles(t, withRegion, "repair", "-", "--command", "/opt/bin/eksauth")
	assert.Equal(t, withRegion, run.stdout)
	assert.Contains(t, run.stderr, "--command was not applied, as it runs aws-iam-authenticator; to move it to eksauth, add --authenticator eksauth")
}

func TestABrokenFileIsReportedBeforeAnyCallUnlessItsWriterIsStillAtWork(t *testing.T) {
	w := newUpdateWorld(t)
	saveKubeconfig(t, w.path, "clusters: [")
	assert.Contains(t, w.try("--name", "orchid").stderr, "config: line 1")
	assert.Empty(t, w.Calls(""))

	lock := saveKubeconfig(t, w.path+".lock", "")
	time.AfterFunc(200*time.Millisecond, func() {
		assert.NoError(t, errors.Join(os.WriteFile(w.path, []byte("clusters: []\n"), 0o600), os.Remove(lock)))
	})
	_, config := w.update("--name", "orchid")
	assert.Len(t, config.Clusters, 1)
}
