package cli

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const (
	regionless = `users:
- name: arn:aws:eks:eu-west-1:111122223333:cluster/orchid # prod
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: aws-iam-authenticator
      args:
      - token
      - -i
      - orchid
`
	withRegion = regionless + "      - --region\n      - eu-west-1\n"
)

// fileRun is how a command that works on kubeconfig files ended.
type fileRun struct {
	code           int
	stdout, stderr string
}

func runOnFiles(t *testing.T, stdin string, args ...string) fileRun {
	var stdout, stderr strings.Builder
	code := Main(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return fileRun{code, stdout.String(), stderr.String()}
}

func saveKubeconfig(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func savedKubeconfig(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestRepairPrintsChecksAndWrites(t *testing.T) {
	aws := awstest.New(t)
	path := saveKubeconfig(t, filepath.Join(aws.Isolate(t), ".kube", "config"), regionless)
	t.Setenv("AWS_REGION", "us-east-1")

	for _, run := range []fileRun{runOnFiles(t, "", "repair"), runOnFiles(t, "", "repair", path), runOnFiles(t, regionless, "repair", "-")} {
		assert.Equal(t, 0, run.code)
		assert.Equal(t, withRegion, run.stdout)
		assert.Contains(t, run.stderr, `cluster/orchid": added --region eu-west-1`)
	}
	check := runOnFiles(t, "", "repair", "--check")
	assert.Equal(t, 1, check.code)
	assert.Empty(t, check.stdout)
	assert.Equal(t, regionless, savedKubeconfig(t, path))

	write := runOnFiles(t, "", "repair", "--write")
	assert.Equal(t, 0, write.code)
	assert.Empty(t, write.stdout)
	assert.Equal(t, withRegion, savedKubeconfig(t, path))
	assert.Equal(t, 0, runOnFiles(t, "", "repair", "--check").code)
	assert.Empty(t, aws.Calls(""))
}

func TestRepairGoesThroughTheKubeconfigList(t *testing.T) {
	home := awstest.New(t).Isolate(t)
	a, b := saveKubeconfig(t, filepath.Join(home, "a"), withRegion), saveKubeconfig(t, filepath.Join(home, "b"), regionless)
	t.Setenv("KUBECONFIG", strings.Join([]string{a, filepath.Join(home, "absent"), b}, string(filepath.ListSeparator)))
	assert.Equal(t, 2, runOnFiles(t, "", "repair").code)
	assert.Equal(t, 1, runOnFiles(t, "", "repair", "--check").code)
	assert.Equal(t, 0, runOnFiles(t, "", "repair", "--write").code)
	assert.Equal(t, withRegion, savedKubeconfig(t, b))
	assert.NoFileExists(t, filepath.Join(home, "absent"))
}

func TestRepairReadsRegionsAcrossTheListAndGoesOnPastABadFile(t *testing.T) {
	home := awstest.New(t).Isolate(t)
	plain := strings.NewReplacer("arn:aws:eks:eu-west-1:111122223333:cluster/orchid", "u")
	bad := saveKubeconfig(t, filepath.Join(home, "bad"), "users: [")
	users := saveKubeconfig(t, filepath.Join(home, "users"), plain.Replace(regionless))
	rest := saveKubeconfig(t, filepath.Join(home, "rest"), "contexts: [{name: c, context: {cluster: k, user: u}}]\n"+
		"clusters: [{name: k, cluster: {server: 'https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com'}}]\n")
	t.Setenv("KUBECONFIG", strings.Join([]string{bad, users, rest}, string(filepath.ListSeparator)))
	assert.Equal(t, plain.Replace(withRegion), runOnFiles(t, "", "repair", users).stdout)

	run := runOnFiles(t, "", "repair", "--write")
	assert.Equal(t, 1, run.code)
	assert.Contains(t, run.stderr, bad+": line 1: not valid YAML")
	assert.NotContains(t, run.stderr, "warning")
	assert.Equal(t, plain.Replace(withRegion), savedKubeconfig(t, users))
}

func TestRepairFailures(t *testing.T) {
	home := awstest.New(t).Isolate(t)
	const cut = "users:\n- name: a\n  user:\n    token: \"hunter2"
	broken := saveKubeconfig(t, filepath.Join(home, "broken"), cut)
	for _, c := range []struct {
		args []string
		code int
		want string
	}{
		{[]string{"--write", broken}, 1, broken + ": line 4: not valid YAML"},
		{[]string{"-"}, 1, "standard input: line 4"},
		{[]string{"--write"}, 1, "cannot read " + filepath.Join(home, ".kube", "config")},
		{[]string{home}, 1, "cannot read " + home},
		{[]string{"--write", "-"}, 2, "cannot edit standard input"},
		{[]string{"--write", "--check"}, 2, "cannot be used together"},
		{[]string{"--write", ""}, 2, "name is empty"},
		{[]string{"--region", "EU"}, 2, "--region is not an AWS region"},
		{[]string{"--authenticator", "aws"}, 2, `"awsCli"`},
	} {
		run := runOnFiles(t, cut, append([]string{"repair"}, c.args...)...)
		assert.Equal(t, c.code, run.code, c.args)
		assert.Contains(t, run.stderr, c.want)
		assert.NotContains(t, run.stderr, "hunter2")
		assert.Empty(t, run.stdout)
	}
	assert.Equal(t, cut, savedKubeconfig(t, broken))
	assert.NoDirExists(t, filepath.Join(home, ".kube"))
}

func TestRepairStopsWaitingForInputWhenInterrupted(t *testing.T) {
	silent, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stderr strings.Builder
	assert.Equal(t, 1, Main(ctx, []string{"repair", "-"}, silent, io.Discard, &stderr))
	assert.Contains(t, stderr.String(), "interrupted")
}
