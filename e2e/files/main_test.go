// Package files_test runs repair, update-kubeconfig and KubeconfigFile as users do, and has the real
// kubectl, client-go, AWS CLI and Pulumi engine judge the files that they leave.
package files_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

var (
	aws      *rig.AWS
	orchid   *rig.Cluster
	deployer string
)

// orchidHost is a name that EKS might give the cluster. Its certificate is good for it.
const orchidHost = "0a1b2c.gr7.eu-west-1.eks.amazonaws.com"

func TestMain(m *testing.M) {
	var scope rig.Scope
	aws = rig.StartAWS(&scope)
	orchid = rig.StartCluster(&scope, aws, "orchid", orchidHost)
	deployer = aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	code := m.Run()
	scope.Close()
	os.Exit(code)
}

// handWritten is a kubeconfig that a person has looked after.
const handWritten = `# Laptop clusters. Ask Zoë before changing these.
apiVersion: v1
kind: Config
x-team: платформа

clusters:
  - name: kind   # recreated weekly
    cluster: &local
      server: "https://127.0.0.1:1"
  - {name: 開発, cluster: *local}

contexts:
  - name: kind
    context: {cluster: kind, user: gke}
current-context: ""

users:
  - name: gke
    user:
      exec:
        apiVersion: client.authentication.k8s.io/v1beta1
        command: 'gke-gcloud-auth-plugin'
        # provideClusterInfo: true
`

// laptop is a machine with kubectl and our CLI.
type laptop struct {
	*rig.World
	t *testing.T
	// config is the path of its default kubeconfig.
	config string
}

func newLaptop(t *testing.T, tools ...string) laptop {
	world := rig.NewWorld(t, aws, append(tools, "eksauth", "kubectl")...)
	return laptop{world, t, filepath.Join(world.Home, ".kube", "config")}
}

func (l laptop) save(text string) { l.WriteFile(".kube/config", text) }

func updateArgs(flags ...string) []string {
	return append([]string{"update-kubeconfig", "--name", "orchid", "--region", awstest.Region}, flags...)
}

func (l laptop) update(flags ...string) string {
	l.t.Helper()
	return l.Run("eksauth", updateArgs(flags...)...)
}

// whoami signs in to the cluster with kubectl.
func (l laptop) whoami(flags ...string) string {
	l.t.Helper()
	return l.Run("kubectl", append([]string{"auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"}, flags...)...)
}

// view returns the kubeconfig as kubectl understands it.
func (l laptop) view(flags ...string) map[string]any {
	l.t.Helper()
	var config map[string]any
	require.NoError(l.t, json.Unmarshal([]byte(l.Run("kubectl", append([]string{"config", "view", "--raw", "-o", "json"}, flags...)...)), &config))
	return config
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

// load reads a kubeconfig with client-go.
func load(t *testing.T, text string) *api.Config {
	t.Helper()
	config, err := clientcmd.Load([]byte(text))
	require.NoError(t, err, text)
	return config
}

// requireLinesKept checks that after has every line of before, in order, but for those that start with except.
func requireLinesKept(t *testing.T, before, after, except string) {
	t.Helper()
	for line := range strings.Lines(before) {
		if !strings.HasPrefix(line, except) {
			var found bool
			_, after, found = strings.Cut(after, line)
			require.True(t, found, "lost the line %q", line)
		}
	}
}
