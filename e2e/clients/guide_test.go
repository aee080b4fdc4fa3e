package clients_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// site is the stand-in for AWS with one real cluster, orchid.
type site struct {
	aws     *rig.AWS
	cluster *rig.Cluster
}

func TestOtherClientsSignIn(t *testing.T) {
	aws := rig.StartAWS(t)
	s := site{aws, rig.StartCluster(t, aws, "orchid")}
	for name, test := range map[string]func(*testing.T){
		"desktop":               s.desktop,
		"k9s":                   s.k9s,
		"Python and JavaScript": s.pythonAndJavaScript,
		"saved by PyYAML":       s.savedByPyYAML,
		"Go":                    s.goProgram,
		"Terraform":             s.terraform,
		"Argo CD's command":     s.argoCD,
	} {
		t.Run(name, test)
	}
}

// guide returns a section of the guide.
func (s site) guide(t *testing.T, heading string) rig.Page {
	page := rig.ReadPage(t, "docs/guides/other-tools.md")
	page.StandsFor("https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", s.cluster.Endpoint)
	return page.Section(heading)
}

// runExample saves a section's program, and runs the section's commands.
func (s site) runExample(t *testing.T, w *rig.World, heading, language, file string) {
	page := s.guide(t, heading)
	w.WriteFile(file, page.Blocks(language)[0].Code)
	page.Run(w)
}

// clientWorld is a machine whose PATH has the clients but not eksauth.
func (s site) clientWorld(t *testing.T) *rig.World {
	w := rig.NewWorld(t, s.aws, "kubectl", "python", "node")
	w.DropProxy()
	rig.Make(t, "node-modules")
	require.NoError(t, os.Symlink(rig.Root("node_modules"), filepath.Join(w.Home, "node_modules")))
	return w
}

func (s site) runBothLibraries(t *testing.T, w *rig.World, signer string) {
	for _, example := range [][3]string{{"Python", "python", "namespaces.py"}, {"JavaScript", "js", "namespaces.mjs"}} {
		s.runExample(t, w, example[0], example[1], example[2])
		accepted := s.cluster.Accepted()
		assert.Equal(t, signer, accepted[len(accepted)-1], example[0])
	}
}

func (s site) desktop(t *testing.T) {
	s.guide(t, "Lens").Run(rig.NewWorld(t, s.aws, "eksauth", "kubectl"))
}

func (s site) pythonAndJavaScript(t *testing.T) {
	w, eksauth := s.clientWorld(t), rig.Tool(t, "eksauth")
	update := []string{"update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--alias", "orchid"}

	// The control: by its bare name, neither library finds eksauth.
	w.Run(eksauth, update...)
	assert.NotZero(t, w.Try("python", w.WriteFile("a.py", s.guide(t, "Python").Blocks("python")[0].Code)).ExitCode)
	assert.NotZero(t, w.Try("node", w.WriteFile("a.mjs", s.guide(t, "JavaScript").Blocks("js")[0].Code)).ExitCode)

	w.Run(eksauth, append(update, "--command", eksauth)...)
	s.runBothLibraries(t, w, s.aws.Developer.ARN)

	// A later run with no --command keeps the path.
	role := s.aws.AddRole(awstest.Role{ARN: awstest.RoleARN("reader")})
	w.Run(eksauth, append(update, "--role-arn", role)...)
	s.runBothLibraries(t, w, role)

	// repair moves a block over from the AWS CLI, which this machine lacks.
	w.Run(eksauth, append(update, "--authenticator", "awsCli", "--command", "/usr/local/missing/aws")...)
	w.Run(eksauth, "repair", "--write", "--authenticator", "eksauth", "--command", eksauth, filepath.Join(w.Home, ".kube", "config"))
	s.runBothLibraries(t, w, s.aws.Developer.ARN)
}

// Tools that are written in Python load a kubeconfig and save it again.
const saveAgain = `import os, yaml
path = os.path.expanduser("~/.kube/config")
config = yaml.safe_load(open(path))
yaml.safe_dump(config, open(path, "w"))`

func (s site) savedByPyYAML(t *testing.T) {
	const account = "012345678901"
	w, eksauth := s.clientWorld(t), rig.Tool(t, "eksauth")
	w.DropKeys()
	record := s.cluster.Record()
	record.Account = account
	s.aws.PutCluster(record)
	role := s.aws.AddRole(awstest.Role{ARN: "arn:aws:iam::" + account + ":role/Admin"})
	s.aws.SetSSORoles(role)
	w.WriteFile(".aws/config", awstest.SSOSessionINI("work"))
	require.Zero(t, w.Login(eksauth, "login", "--sso-session", "work", "--no-browser").ExitCode)

	sync := []string{"sync", "--sso-session", "work", "--region", awstest.Region, "--context-name", "orchid"}
	w.Run(eksauth, append(sync, "--command", eksauth)...)
	w.Run(eksauth, sync...)
	w.Run("python", "-c", saveAgain)
	assert.Contains(t, w.Run("kubectl", "--context", "orchid", "auth", "whoami"), account+":assumed-role/Admin")
	s.runBothLibraries(t, w, role)

	for _, profile := range []string{account, "1e3", "y", "0o17"} {
		w.WriteFile(".aws/credentials", "["+profile+"]\n"+s.aws.Developer.INI())
		w.Run(eksauth, "update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--alias", "keys", "--profile", profile, "--command", eksauth)
		w.Run("python", "-c", saveAgain)
		assert.Contains(t, w.Run("kubectl", "--context", "keys", "auth", "whoami"), s.aws.Developer.ARN, profile)
	}

	// A profile that is only in a variable cannot be kept safe, so that earns a warning.
	w.WriteFile(".aws/credentials", "[1e9]\n"+s.aws.Developer.INI())
	w.Setenv("AWS_PROFILE=1e9")
	assert.Contains(t, w.Try(eksauth, "update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--alias", "variable").Stderr, "without its quotes")
}

func (s site) goProgram(t *testing.T) {
	w, page := rig.NewWorld(t, s.aws), s.guide(t, "Go")
	w.WriteFile("ca.crt", s.cluster.CA.PEM)
	build := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(w.Home, "namespaces"), w.WriteFile("main.go", page.Blocks("go")[0].Code))
	build.Dir, build.Env = rig.Root("e2e"), append(os.Environ(), "CGO_ENABLED=0")
	built := rig.Capture(t, build)
	require.Zero(t, built.ExitCode, built)
	page.Run(w)
}

func (s site) terraform(t *testing.T) {
	w, page := rig.NewWorld(t, s.aws, "eksauth", "terraform"), s.guide(t, "Terraform")
	w.Setenv("CHECKPOINT_DISABLE=1")
	w.WriteFile("ca.crt", s.cluster.CA.PEM)
	w.WriteFile("main.tf", page.Blocks("hcl")[0].Code)
	w.Run("terraform", "init", "-plugin-dir", filepath.Join(filepath.Dir(rig.Tool(t, "terraform")), "..", "plugins"))
	page.Run(w)
	assert.NotEmpty(t, s.cluster.UID(t, "hello"))
}

// argoCD runs the command in the guide's Secret as a pod would: with a web identity, and no home folder.
func (s site) argoCD(t *testing.T) {
	var secret struct{ StringData struct{ Config string } }
	require.NoError(t, yaml.Unmarshal([]byte(s.guide(t, "Argo CD").Blocks("yaml")[0].Code), &secret))
	var config struct {
		ExecProviderConfig struct {
			Command string
			Args    []string
		}
	}
	require.NoError(t, json.Unmarshal([]byte(secret.StringData.Config), &config))

	pod := s.aws.AddRole(awstest.Role{ARN: awstest.RoleARN("argocd"), WebIdentityToken: "oidc-token"})
	role := s.aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	w := rig.NewWorld(t, s.aws, "eksauth")
	w.DropKeys()
	w.Setenv("AWS_ROLE_ARN="+pod, "AWS_WEB_IDENTITY_TOKEN_FILE="+w.WriteFile("jwt", "oidc-token"), "HOME="+filepath.Join(w.WriteFile("file", ""), "home"))
	output := w.Try(config.ExecProviderConfig.Command, append(config.ExecProviderConfig.Args, "--token-only")...)
	assert.Empty(t, output.Stderr)
	signer, err := s.aws.Verify("orchid", awstest.Region, strings.TrimSpace(output.Stdout))
	require.NoError(t, err)
	assert.Equal(t, role, signer.CanonicalARN)
}

func (s site) k9s(t *testing.T) {
	w, eksauth := rig.NewWorld(t, s.aws, "k9s"), rig.Tool(t, "eksauth")
	w.Setenv("TERM=xterm", "K9S_LOGS_DIR="+w.Home)
	w.WriteFile(".config/k9s/config.yaml", "k9s:\n  skipLatestRevCheck: true\n")
	w.Run(eksauth, "update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--command", eksauth)
	w.OnTerminal(w.Command("k9s", "--readonly", "--splashless", "--command", "namespaces")).WaitFor("kube-node-lease")
}
