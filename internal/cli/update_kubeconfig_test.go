package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

const orchidClusterARN = "arn:aws:eks:eu-west-1:111122223333:cluster/orchid"

// updateWorld is a machine with keys and a region, and an account that has the cluster orchid.
type updateWorld struct {
	*awstest.Server
	t          *testing.T
	home, path string
}

func newUpdateWorld(t *testing.T, allow ...string) updateWorld {
	w := updateWorld{Server: awstest.New(t), t: t}
	w.home = w.Isolate(t)
	w.path = filepath.Join(w.home, ".kube", "config")
	awstest.Setenv(t, w.AddUser(awstest.User{Name: "dev", Allow: allow}).Env()...)
	t.Setenv("AWS_REGION", awstest.Region)
	t.Setenv("PATH", filepath.Join(w.home, "bin"))
	require.NoError(t, os.Chmod(saveKubeconfig(t, filepath.Join(w.home, "bin", "eksauth"), ""), 0o700))
	saveKubeconfig(t, filepath.Join(w.home, "bin", "eksauth.exe"), "")
	w.PutCluster(readyCluster("orchid"))
	return w
}

func readyCluster(name string) awstest.Cluster {
	return awstest.Cluster{Name: name, Endpoint: "https://" + name + ".example.com", CA: "Q0E="}
}

func (w updateWorld) try(args ...string) fileRun {
	return runOnFiles(w.t, "", append([]string{"update-kubeconfig"}, args...)...)
}

func (w updateWorld) update(args ...string) (fileRun, kubeconfig.Config) {
	run := w.try(args...)
	require.Equal(w.t, 0, run.code, run.stderr)
	return run, w.config(w.path)
}

func (w updateWorld) config(path string) kubeconfig.Config {
	list, _, err := kubeconfig.LoadList(path)
	require.NoError(w.t, err)
	config, err := list[0].Document.Config()
	require.NoError(w.t, err)
	return config
}

func TestUpdateKubeconfigAddsThenUpdates(t *testing.T) {
	w := newUpdateWorld(t)
	dry := w.try("--name", "orchid", "--dry-run")
	assert.NoDirExists(t, filepath.Dir(w.path))

	run, config := w.update("--name", "orchid")
	assert.Equal(t, fileRun{stdout: "Added new context " + orchidClusterARN + " to " + w.path + "\n"}, run)
	assert.Equal(t, dry.stdout, savedKubeconfig(t, w.path))
	assert.Equal(t, orchidClusterARN, config.CurrentContext)
	assert.Equal(t, "eksauth", config.Users[0].User.Exec.Command)
	assert.Equal(t, []string{"eks", "get-token", "--cluster-name", "orchid", "--region", "eu-west-1"}, config.Users[0].User.Exec.Args)

	run, _ = w.update("--name", orchidClusterARN, "--output", "text", "--no-cli-pager")
	assert.Equal(t, fileRun{stdout: "Updated context " + orchidClusterARN + " in " + w.path + "\n"}, run)
	assert.Equal(t, dry.stdout, savedKubeconfig(t, w.path))

	run, config = w.update("--name", "orchid", "--user-alias", "me", "--keep-context", "--namespace", "apps",
		"--proxy-url", "http://a:hunter2@proxy", "--verbose")
	assert.Equal(t, orchidClusterARN, config.CurrentContext)
	assert.Equal(t, kubeconfig.NamedContext{Name: "me", Context: kubeconfig.Context{Cluster: orchidClusterARN + "/me", User: "me", Namespace: "apps"}}, config.Contexts[1])
	assert.Empty(t, config.Clusters[0].Cluster.ProxyURL, "the first context was not given")
	assert.Equal(t, "http://a:hunter2@proxy", config.Clusters[1].Cluster.ProxyURL)
	assert.Contains(t, run.stdout, "namespace: apps")
	assert.NotContains(t, run.stdout, "hunter2")
}

func TestUpdateKubeconfigRecordsTheProfile(t *testing.T) {
	w := newUpdateWorld(t)
	staging := w.AddUser(awstest.User{Name: "staging"})
	saveKubeconfig(t, filepath.Join(w.home, ".aws", "credentials"), "[staging]\n"+staging.INI())
	recorded := []authenticator.EnvVar{{Name: "AWS_PROFILE", Value: "staging"}}

	_, config := w.update("--name", "orchid", "--profile", "staging")
	assert.Equal(t, staging.ARN, w.Calls("DescribeCluster")[0].Caller)
	assert.Equal(t, recorded, config.Users[0].User.Exec.Env)
	assert.Contains(t, config.Users[0].User.Exec.Args, "--profile", "or exported keys would sign")

	run, config := w.update("--name", "orchid")
	assert.Empty(t, config.Users[0].User.Exec.Env)
	assert.Contains(t, run.stderr, `now signs with the default credentials; it used profile "staging"`)

	t.Setenv("AWS_PROFILE", "staging")
	_, config = w.update("--name", "orchid")
	assert.Equal(t, recorded, config.Users[0].User.Exec.Env)
	assert.NotContains(t, config.Users[0].User.Exec.Args, "--profile")
}

func TestUpdateKubeconfigKeepsTheTwoRolesApart(t *testing.T) {
	w := newUpdateWorld(t, "sts:AssumeRole")
	reader := w.AddRole(awstest.Role{ARN: awstest.RoleARN("reader")})
	deployer := w.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer"), ExternalID: "ext"})

	denied := w.try("--name", "orchid", "--role", deployer)
	assert.Equal(t, 1, denied.code)
	assert.Contains(t, denied.stderr, "give it as --assume-role-arn too")

	_, config := w.update("--name", "orchid", "--assume-role-arn", reader)
	assert.Contains(t, w.Calls("DescribeCluster")[1].Caller, "reader/EKSDescribeClusterSession")
	assert.NotContains(t, config.Users[0].User.Exec.Args, reader)

	_, config = w.update("--name", "orchid", "--assume-role-arn", deployer, "--role-arn", deployer, "--external-id", "ext")
	assert.Subset(t, config.Users[0].User.Exec.Args, []string{deployer, "ext"})
}

func TestUpdateKubeconfigSignsALocalClustersID(t *testing.T) {
	w := newUpdateWorld(t)
	local := readyCluster("orchid")
	local.OutpostID = "0b1c-local"
	w.PutCluster(local)
	run, config := w.update("--name", "orchid", "--authenticator", "awsCli")
	assert.Contains(t, run.stderr, "will not find aws on PATH")
	assert.Contains(t, strings.Join(config.Users[0].User.Exec.Args, " "), "eks get-token --cluster-id 0b1c-local")
}

func TestUpdateKubeconfigObeysTheEndpointFlagOverTheEnvironment(t *testing.T) {
	w, elsewhere := newUpdateWorld(t), awstest.New(t)
	t.Setenv("AWS_ENDPOINT_URL_EKS", elsewhere.URL)
	w.update("--name", "orchid", "--endpoint-url", w.URL)
	assert.Empty(t, elsewhere.Calls(""))
}

func TestUpdateKubeconfigAll(t *testing.T) {
	w := newUpdateWorld(t)
	other := filepath.Join(w.home, "other")
	require.Equal(t, 0, w.try("--name", "orchid", "--kubeconfig", other).code)
	t.Setenv("KUBECONFIG", w.path+string(filepath.ListSeparator)+other)
	for i := range 20 {
		w.PutCluster(readyCluster(fmt.Sprint("c", i)))
	}
	w.PutCluster(awstest.Cluster{Name: "young", Status: "CREATING"})
	w.Inject("DescribeCluster", awstest.Throttle, 3)

	run, config := w.update("--all")
	assert.Len(t, config.Contexts, 20)
	assert.Empty(t, config.CurrentContext)
	assert.Len(t, w.config(other).Contexts, 1)
	assert.Contains(t, run.stdout, "Updated context "+orchidClusterARN+" in "+other)
	assert.Regexp(t, `^warning: skipped young: .*CREATING.*\n$`, run.stderr)
}

func TestUpdateKubeconfigAllFailsIfALookUpDoes(t *testing.T) {
	w := newUpdateWorld(t, "eks:ListClusters")
	w.PutCluster(readyCluster("lily"))
	run := w.try("--all")
	assert.Equal(t, 1, run.code)
	assert.Contains(t, run.stderr, "skipped lily, orchid: access denied")
	assert.NoFileExists(t, w.path)
}

func TestUpdateKubeconfigFailures(t *testing.T) {
	w := newUpdateWorld(t)
	going := readyCluster("going")
	going.Status = "DELETING"
	w.PutCluster(going)
	role := awstest.RoleARN("deployer")
	for line, want := range map[string]string{
		"--name lily":  `1 cluster "lily" was not found`,
		"--name going": "1 has the status DELETING",
		"--name arn:aws:eks:eu-west-1:444455556666:cluster/orchid": "1 in account 444455556666",
		"--name " + orchidClusterARN + " --region us-east-1":       "2 --region contradicts",
		"--verbose":                         "2 give one of --name and --all",
		"--all --name orchid":               "2 give one of --name and --all",
		"--all --alias a":                   "2 do not go with --all",
		"--name orchid --role-arn=":         "2 --role-arn is empty",
		"--name orchid --external-id ab":    "2 --external-id only applies when a role",
		"--name orchid --assume-role-arn x": "2 --assume-role-arn is not the ARN",
		"--name orchid --namespace A":       "2 --namespace is not",
		"--name orchid --proxy-url proxy":   "2 --proxy-url is not",
		"--name orchid --no-verify-ssl":     "2 --no-verify-ssl is not supported",
		"--name orchid --authenticator awsCli --session-name me --role-arn " + role: "2 --session-name cannot be passed to aws",
	} {
		run := w.try(strings.Fields(line)...)
		code, text, _ := strings.Cut(want, " ")
		assert.Equal(t, code, fmt.Sprint(run.code), line)
		assert.Contains(t, run.stderr, text)
		assert.Empty(t, run.stdout)
	}
	awstest.Unsetenv(t, "AWS_REGION")
	assert.Contains(t, w.try("--name", "orchid").stderr, "pass --region")
	assert.NoDirExists(t, filepath.Dir(w.path))
}
