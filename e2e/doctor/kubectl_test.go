package doctor_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// typedFile is a working kubeconfig as a person would keep it. Its last entry is the user in use.
func typedFile() string {
	return `apiVersion: v1
kind: Config
current-context: prod
clusters:
- name: orchid
  cluster:
    server: ` + orchid.Endpoint + `
    certificate-authority-data: ` + orchid.CA.Base64() + `
contexts:
- name: prod
  context:
    cluster: orchid
    user: ann
users:
- name: ann
  user:
    exec:
      apiVersion: client.authentication.k8s.io/v1beta1
      command: eksauth
      args: [token, --cluster-name, orchid, --region, eu-west-1]
`
}

// agree has the real kubectl sign in, and holds doctor's exit code to its own. It returns doctor's report.
func (p *patient) agree() report {
	p.t.Helper()
	p.Install("kubectl")
	aws.PutCluster(p.record)
	kubectl, r := p.Try("kubectl", "auth", "whoami"), p.examine()
	assert.Equal(p.t, kubectl.ExitCode != 0, r.failed(), "kubectl: %s\ndoctor: %s", kubectl, line(r.firstFault()))
	return r
}

// edit changes the text of a kubeconfig, and may change the machine too.
type edit func(p *patient, text string) string

func replace(old, with string) edit {
	return func(p *patient, text string) string {
		require.Contains(p.t, text, old)
		return strings.Replace(text, old, with, 1)
	}
}

func add(lines string) edit { return func(_ *patient, text string) string { return text + lines } }

// splitUsers moves the users to a file of their own, which KUBECONFIG names as folder/users.
func splitUsers(folder string) edit {
	return func(p *patient, text string) string {
		rest, users, _ := strings.Cut(text, "users:")
		p.WriteFile("users", "users:"+users)
		p.Setenv("KUBECONFIG=" + folder + "/users::" + filepath.Join(p.Home, ".kube", "config"))
		return rest
	}
}

func TestDoctorAgreesWithKubectlOnAFile(t *testing.T) {
	const args = "command: eksauth\n      args: ["
	for name, c := range map[string]struct {
		edit edit
		// first matches the first failure or warning. If it is "", there is none.
		first string
	}{
		"as it is":                      {add(""), ""},
		"an exec version at the top":    {replace("apiVersion: v1", "apiVersion: "+authenticator.ExecV1Beta1), `fail config: .*config: line 1: `},
		"a number for a namespace":      {replace("contexts:\n", "contexts:\n- name: old\n  context: {namespace: 2031}\n"), `fail config: .*line 11: `},
		"a boolean for a variable":      {add("      env: [{name: A, value: yes}]\n"), `fail config: .*line 21: `},
		"another cluster's bad CA":      {replace("clusters:\n", "clusters:\n- name: old\n  cluster: {certificate-authority-data: <CA>}\n"), `fail config: .*line 6: `},
		"a dropped quote":               {replace("user: ann", `user: "ann`), `fail config: .*line \d+: `},
		"one name twice":                {add("- name: ann\n"), `fail config: .*line 21: `},
		"a server with no scheme":       {replace("https://", ""), `fail endpoint: .* https://`},
		"a server with a slash":         {replace(orchid.Endpoint, orchid.Endpoint+"/"), ""},
		"a CA that is not PEM":          {replace(orchid.CA.Base64(), "Q0E="), `fail tls: `},
		"a CA and no verifying":         {replace("    server:", "    insecure-skip-tls-verify: true\n    server:"), `fail tls: `},
		"a literal ~ in KUBECONFIG":     {splitUsers("~"), `fail config: .*~`},
		"users in another file":         {splitUsers("."), ""},
		"a second kind":                 {add("kind: Config\n"), `warn config: .*line 21: `},
		"a context with no name":        {replace("contexts:\n", "contexts:\n- context: {cluster: orchid}\n"), `warn config: .*line 10: `},
		"a last user with only a name":  {add("- name: bob"), `warn config: .*line 21: `},
		"a second document":             {add("---\nkind: Secret\n"), `warn config: .*line 2\d: `},
		"the CA as !!binary":            {replace(orchid.CA.Base64(), "!!binary "+base64.StdEncoding.EncodeToString([]byte(orchid.CA.Base64()))), ""},
		"PEM as !!binary":               {replace(orchid.CA.Base64(), "!!binary "+orchid.CA.Base64()), `fail config: .*line 8: `},
		"an open block at the end":      {add("      installHint: |\n        ask the platform team"), ""},
		"unknown keys":                  {add("      note: ours\nteam: {a: 1}\n"), ""},
		"a misspelt exec version":       {replace("v1beta1", "v1beta"), `fail api-version: .* eksauth repair`},
		"v1alpha1 under a wrapper":      {replace("v1beta1\n      "+args, "v1alpha1\n      command: /usr/bin/env\n      args: [eksauth, "), `fail api-version: .* eksauth repair`},
		"a wrapper":                     {replace(args, "command: /usr/bin/env\n      args: [eksauth, "), ""},
		"words in command":              {replace(args, "command: eksauth token\n      note: ["), `fail command: .* no shell`},
		"impersonation with no right":   {add("    as: root\n"), `fail authentication: .* cannot impersonate root`},
		"a password beside the block":   {add("    username: ann\n    password: hunter2\n"), `fail credentials: .* password`},
		"a user with nothing":           {replace("    exec:", "    note:"), `fail credentials: `},
		"a tunnel under another's name": {replace(orchid.Endpoint, orchid.Alias+"\n    tls-server-name: 127.0.0.1"), ""},
		"as Windows saves it": {func(_ *patient, text string) string {
			var saved bytes.Buffer
			for _, unit := range utf16.Encode([]rune("\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"))) {
				saved.Write([]byte{byte(unit), byte(unit >> 8)})
			}
			return saved.String()
		}, ""},
		"v1alpha1 under a shell": {func(_ *patient, text string) string {
			front, _, _ := strings.Cut(text, "v1beta1")
			return front + "v1alpha1\n      command: /bin/sh\n      args: [-c, eksauth token -i orchid --region eu-west-1]\n"
		}, `fail api-version: .* eksauth repair`},
		"a team's script beside the file": {func(p *patient, text string) string {
			require.NoError(p.t, os.Chmod(p.WriteFile(".kube/team/sign", "#!/bin/sh\nexec eksauth \"$@\"\n"), 0o700))
			return strings.Replace(text, "command: eksauth", "command: team/sign", 1)
		}, ""},
		"a good token beside a dead exec version": {func(p *patient, text string) string {
			return strings.Replace(text, "v1beta1", "v1alpha1", 1) + "    token: " + p.token() + "\n"
		}, `warn config: `},
		"a profile in the block's own AWS file": {func(p *patient, text string) string {
			p.DropKeys()
			return text + fmt.Sprintf("      env: [{name: AWS_PROFILE, value: ops}, {name: AWS_CONFIG_FILE, value: %q}]\n",
				p.WriteFile("team.ini", "[profile ops]\n"+p.keys.INI()))
		}, ""},
		"a proxy that signs in for the user, as kubectl proxy does": {func(p *patient, text string) string {
			proxy, signed := p.proxyToCluster(), p.token()
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				assert.Empty(p.t, r.Header.Get("Authorization"))
				r.Header.Set("Authorization", "Bearer "+signed)
				proxy.ServeHTTP(w, r)
			}))
			p.t.Cleanup(server.Close)
			return strings.Replace(text, orchid.Endpoint, server.URL, 1)
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPatient(t)
			p.WriteFile(".kube/config", c.edit(p, typedFile()))
			if first := p.agree().firstFault(); c.first == "" {
				assert.Zero(t, first)
			} else {
				assert.Regexp(t, "^"+c.first, line(first))
			}
		})
	}
}

func (p *patient) token() string {
	return strings.TrimSpace(p.Run("eksauth", "token", "-i", "orchid", "--region", awstest.Region, "--token-only"))
}

func TestDoctorAgreesWithKubectlOnAPluginsAnswer(t *testing.T) {
	const (
		asJSON = `{"kind": "ExecCredential", "apiVersion": "VERSION", "status": {"token": "TOKEN", "expirationTimestamp": "EXPIRY"}}`
		asYAML = "kind: ExecCredential\napiVersion: VERSION\nstatus:\n  token: TOKEN\n  expirationTimestamp: EXPIRY\n"
	)
	answers := []string{asJSON, asYAML, "", "\n " + asJSON, "\ufeff" + asJSON, asJSON + asJSON, "[" + asJSON + "]", asYAML + "---\nmore: 1\n",
		"Signing in...\n" + asJSON, "# signed\n" + asJSON, asJSON + "\ndone", "note: signed\n" + asYAML, strings.ReplaceAll(asJSON, `"`, "")}
	for _, change := range [][2]string{
		{"EXPIRY", "2031-01-01 00:00:00"}, {"EXPIRY", "2031-01-01T00:00:00UTC"}, {"EXPIRY", "2031-01-01T00:00:00.5+02:00"}, {"EXPIRY", "2031-01-01"},
		{"EXPIRY", "2020-01-01T00:00:00Z"}, {"EXPIRY", ""}, {"EXPIRY", "1924992000"}, {"TOKEN", `TOKEN\n`}, {"TOKEN", "12"},
		{"token", "Token"}, {"status", "Status"}, {"kind", "sort"}, {"apiVersion", "version"}, {"ExecCredential", "Config"},
		{"VERSION", authenticator.ExecV1}, {"VERSION", "v1"},
	} {
		answers = append(answers, strings.Replace(asJSON, change[0], change[1], 1), strings.Replace(asYAML, change[0], change[1], 1))
	}
	for _, answer := range answers {
		t.Run(strings.ReplaceAll(answer, "/", " "), func(t *testing.T) {
			t.Parallel()
			p := newPatient(t)
			path := p.WriteFile("answer", strings.NewReplacer("VERSION", authenticator.ExecV1Beta1, "TOKEN", p.token(),
				"EXPIRY", time.Now().Add(time.Hour).UTC().Format(time.RFC3339)).Replace(answer))
			p.user.Exec.Command, p.user.Exec.Args = "/bin/cat", []string{path}
			p.settle()
			p.agree()
		})
	}
}

func TestAKubeconfigCanComeThroughAPipe(t *testing.T) {
	p := newPatient(t)
	aws.PutCluster(p.record)
	p.WriteFile("stack.yaml", typedFile())
	assert.Regexp(t, `^ok +config +context "prod" in standard input\n(?s).*ok +authentication +Kubernetes user ann`,
		p.Run("/bin/sh", "-c", "eksauth doctor --kubeconfig - <stack.yaml"))

	p.WriteFile("stack.yaml", strings.Replace(typedFile(), "v1beta1", "v1alpha1", 1))
	output := p.Try("/bin/sh", "-c", "eksauth doctor --kubeconfig - <stack.yaml")
	assert.Equal(t, 1, output.ExitCode)
	assert.Contains(t, output.Stdout, "eksauth repair --write FILE\n")
}
