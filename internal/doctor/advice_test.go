package doctor_test

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/signin"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

func TestAnExportedValueDoesNotHideTheNamesInAFix(t *testing.T) {
	for _, value := range []string{"orchid", "eu-west-1", "eksauth", "update", "config", "team"} {
		w := newWorld(t)
		w.write(".aws/credentials", "[team]\n"+w.keys.INI())
		w.user.Exec.Args = append(w.user.Exec.Args, "--profile", "team")
		w.entry.CertificateAuthorityData = w.otherCA()
		want := firstFault(w.examine()).Fix
		require.Contains(t, want, "eksauth update-kubeconfig --name orchid --region eu-west-1 --profile team")
		t.Setenv("SONAR_PROJECT_KEY", value)
		assert.Equal(t, want, firstFault(w.examine()).Fix)
	}
}

func TestALookupProfileReadsWhatALockedOutRoleCannot(t *testing.T) {
	w := newWorld(t)
	admin := w.keys
	w.write(".aws/credentials", "[admin]\n"+admin.INI()+"[stranger]\n"+w.aws.AddUser(awstest.User{Name: "eve", Account: "444455556666"}).INI())
	w.write(".aws/config", awstest.SSOSessionINI("work")+"\n[profile ended]\nsso_session = work\nsso_account_id = 111122223333\nsso_role_name = Ops\n")
	w.useEksauth("--role-arn", w.aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer"), Allow: []string{}}))
	w.nameByARN()
	w.refuse.Store(true)
	assert.Regexp(t, `^skip .* no IAM permission.* => .* eksauth doctor \S+ --lookup-profile PROFILE`, line(pick(w.examine(), "access-entry")))

	w.options.LookupProfile = "admin"
	w.aws.ResetCalls()
	report := w.examine()
	assert.Regexp(t, `^ok .*assumed-role/deployer/\S+ signs`, line(pick(report, "credentials")))
	assert.Regexp(t, `^fail .*deployer/\S+ has no access entry => .*new aws.eks.AccessEntry.* name: "deployer"`, line(pick(report, "access-entry")))
	assert.Equal(t, admin.ARN, w.aws.Calls("ListAccessEntries")[0].Caller)

	for profile, want := range map[string]string{
		"stranger": `asked in account 444455556666, but the cluster is in 111122223333`,
		"ended":    `SSO login.* => .*eksauth login`,
	} {
		w.options.LookupProfile = profile
		report := w.examine()
		assert.Regexp(t, `^warn .*`+want, line(pick(report, "access-entry")))
		assert.Equal(t, doctor.OK, pick(report, "endpoint").Status)
	}
	w.options.LookupProfile = "mistyped"
	_, err := doctor.Run(t.Context(), w.options)
	assert.ErrorContains(t, err, `--lookup-profile: there is no AWS profile "mistyped"`)
}

func TestAWrongNameSuggestsSimilarOnes(t *testing.T) {
	const arn = "arn:aws:eks:eu-west-1:111122223333:cluster/payments"
	for typed, want := range map[string]string{
		"stagign":  `did you mean staging\? eksauth doctor staging --kubeconfig`,
		"STAGING":  `did you mean staging\?`,
		"paymnets": `did you mean ` + arn + `\? eksauth doctor ` + arn,
		"prod":     `did you mean one of prod-eu, prod-us\? eksauth doctor NAME`,
		"zebra":    `choose from orchid.eu-west-1, .* and 17 more: eksauth doctor NAME`,
	} {
		w := newWorld(t)
		for i := range 20 {
			w.addContext(fmt.Sprint("team-", i), *w.entry, *w.user)
		}
		for _, name := range []string{"staging", "prod-eu", "prod-us", arn} {
			w.addContext(name, *w.entry, *w.user)
		}
		w.options.Context = typed
		assert.Regexp(t, `^fail config: there is no context "`+typed+`" .* => `+want, line(firstFault(w.examine())))

		w.options.Context, w.config.CurrentContext = "", typed
		w.save("config", w.config)
		assert.Contains(t, firstFault(w.examine()).Fix, "use-context NAME")
	}
}

func TestAWindowsPathInDoubleQuotesIsNamed(t *testing.T) {
	for typed, want := range map[string]string{
		`command: "C:\tools\aws.exe"`:                `fail command: .* double quotes.* => .* 'C:\\tools\\aws.exe'`,
		`command: "D:\bin\Programs\eksauth"`:         `fail command: .* double quotes.* => .* 'D:\\bin\\Programs\\eksauth'`,
		`command: "\\files\tools\aws.exe"`:           `fail command: .* double quotes.* => .* '\\\\files\\tools\\aws.exe'`,
		`command: "C:\Users\ann\aws.exe"`:            `fail config: .*line \d+.* => .*double quotes`,
		`command: "C:\Program Files\Amazon\aws.exe"`: `fail config: .*line \d+.* => .*double quotes`,
		`command: 'C:\tools\aws.exe'`:                `fail command: C:\\tools\\aws.exe (is not on PATH|does not exist)`,
		`certificate-authority: "C:\temp\root.crt"`:  `fail config: certificate-authority .* double quotes.* => .* 'C:\\temp\\root.crt'`,
		`value: "C:\temp\aws"`:                       `warn config: the exec block's AWS_CLI_AUTO_PROMPT .* double quotes`,
	} {
		w := newWorld(t)
		text, err := w.config.YAML()
		require.NoError(t, err)
		key, _, _ := strings.Cut(typed, ":")
		w.options.Kubeconfig = w.write("config", regexp.MustCompile(key+`(-data)?: .*`).ReplaceAllLiteralString(text, typed))
		assert.Regexp(t, "^"+want, line(firstFault(w.examine())), typed)
	}
}

func TestAnotherClustersContextGetsNoEKSAdvice(t *testing.T) {
	for name, plant := range map[string]func(w *world){
		"a missing user":           func(w *world) { w.config.Users = nil },
		"a missing cluster":        func(w *world) { w.config.Clusters = nil },
		"a missing certificate":    func(w *world) { *w.user = kubeconfig.User{ClientCertificate: "gone.crt", ClientKey: "gone.key"} },
		"no credential":            func(w *world) { *w.user = kubeconfig.User{} },
		"a password":               func(w *world) { *w.user = kubeconfig.User{Username: "ann", Password: "hunter2"} },
		"a refused token":          func(*world) {},
		"a server that is no URL":  func(w *world) { w.entry.Server = "https://<ip>" },
		"a stopped machine":        func(w *world) { w.offline(dropsAt("192.168.49.2:8443")); w.entry.Server = "https://192.168.49.2:8443" },
		"DNS":                      func(w *world) { w.offline(noSuchHost); w.entry.Server = "https://minikube.test" },
		"a stale CA":               func(w *world) { w.entry.CertificateAuthorityData = w.otherCA() },
		"a CA that is not PEM":     func(w *world) { w.entry.CertificateAuthorityData = "Q0E=" },
		"a CA about to end":        func(w *world) { w.serveUnder(func(ca *x509.Certificate) { ca.NotAfter = time.Now().Add(time.Hour) }) },
		"no check of the server":   func(w *world) { w.entry.CertificateAuthorityData, w.entry.InsecureSkipTLSVerify = "", true },
		"a wrong clock":            func(w *world) { w.lag.Store(int64(time.Hour)) },
		"a plugin with a banner":   func(w *world) { w.user.Token = ""; w.script(program{Stdout: "Welcome!"}) },
		"a plugin that is offline": func(w *world) { w.user.Token = ""; w.script(fails("credentials: dial tcp: i/o timeout")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.user.Token = "a-service-account"
			w.script(program{})
			w.user.Exec.Env, w.user.Exec.InstallHint = nil, ""
			plant(w)
			if w.user.Token != "" {
				w.user.Exec = nil
			}
			report := w.examine()
			require.NotZero(t, firstFault(report))
			for _, check := range report.Checks {
				if check.Status != doctor.Skip {
					assert.NotRegexp(t, `\b(EKS|AWS|IAM|STS|VPC|eksauth|aws) `, line(check))
				}
			}
			assert.Empty(t, w.aws.Calls(""))
		})
	}
}

func TestRepairIsOfferedOnlyWhereItCures(t *testing.T) {
	for name, plant := range map[string]func(w *world){
		"a protocol from the future": func(w *world) { w.user.Exec.APIVersion = "example.com/v9" },
		"a token that still lasts":   func(w *world) { w.user.Token = w.token("orchid") },
		"a script with no region":    func(w *world) { w.script(fails("You must specify a region.")) },
		"a flag that eksauth lacks": func(w *world) {
			w.user.Exec.Args = append(w.user.Exec.Args, "--query", "status")
			require.NoError(t, os.Remove(w.programPath("aws")))
		},
	} {
		w := newWorld(t)
		plant(w)
		fault := firstFault(w.examine())
		require.NotZero(t, fault, name)
		assert.NotContains(t, fault.Fix, "eksauth repair", name)
	}
}

func TestUpdateKubeconfigIsOfferedForAProgramThatIsRunByItsPath(t *testing.T) {
	w := newWorld(t)
	w.user.Exec.Command, w.entry.CertificateAuthorityData = w.programPath("aws"), w.otherCA()
	assert.Regexp(t, `=> write the entries again: .*--authenticator awsCli`, line(firstFault(w.examine())))
}

var systemPath = os.Getenv("PATH")

// The fix goes through this system's own shell: cmd.exe on Windows.
func TestAPastedFixWorksOnAContextWithASpaceInItsName(t *testing.T) {
	w := newWorld(t)
	w.write(".aws/credentials", "[ops]\n"+w.keys.INI())
	w.dropKeys()
	w.useEksauth()
	w.config.Contexts[0].Name, w.config.CurrentContext = "my team", "my team"
	w.entry.CertificateAuthorityData = w.otherCA()
	w.user.Exec.Args = append(w.user.Exec.Args, "--profile", "ops")
	_, command, _ := strings.Cut(firstFault(w.examine()).Fix, "\n")

	t.Setenv("PATH", w.home+string(filepath.ListSeparator)+systemPath)
	_, err := child.RunAttachedInShell(t.Context(), command, os.Environ(), nil, t.Output())
	require.NoError(t, err, command)
	t.Setenv("PATH", w.home)
	assert.Zero(t, firstFault(w.examine()))
	list, _, err := kubeconfig.LoadList(w.options.Kubeconfig)
	require.NoError(t, err)
	assert.Equal(t, []string{"my team"}, list.ContextNames())
}

func TestTheTokenGoesToNoEndpointOfAProfileThatDidNotSign(t *testing.T) {
	w := newWorld(t)
	var sent atomic.Int32
	store := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("X-Amz-Signature") {
			sent.Add(1)
		}
	}))
	defer store.Close()
	w.write(".aws/config", "[default]\nendpoint_url = "+store.URL+"\n"+w.keys.INI())
	w.script(w.printToken("orchid"))
	w.nameByARN()
	w.dropKeys()
	awstest.Unsetenv(t, "AWS_ENDPOINT_URL")
	awstest.Setenv(t, "HTTPS_PROXY=http://127.0.0.1:1", "AWS_MAX_ATTEMPTS=1")
	assert.Contains(t, pick(w.examine(), "credentials").Detail, "proxyconnect")
	assert.Zero(t, sent.Load())
}

func TestASwitchThatWouldChangeTheSignerSaysSoFirst(t *testing.T) {
	w := newWorld(t)
	w.dropKeys()
	w.write(".aws/config", awstest.SSOSessionINI("work")+"\n[default]\nsso_session = work\nsso_account_id = 111122223333\nsso_role_name = Ops\n")
	*w.user.Exec = authenticator.Login{Authenticator: authenticator.IAMAuthenticator}.Exec(authenticator.Target{ClusterName: "orchid", Region: awstest.Region})
	assert.Regexp(t, `on PATH, or set the Kubeconfig's authenticator`, problem.Hint(signin.Verify(t.Context(), w.config)))

	w.write(".aws/credentials", "[default]\n"+w.keys.INI())
	assert.Regexp(t, `signs with the keys in profile "default", but eksauth would sign with the SSO login of profile "default".* authenticator`,
		problem.Hint(signin.Verify(t.Context(), w.config)))
	// repair keeps the block's order of credentials.
	assert.Contains(t, firstFault(w.examine()).Fix, "on PATH, or let eksauth sign in its place")
}

func TestAPipedKubeconfigWithAStaleCAGetsAStacksAdviceFirst(t *testing.T) {
	w := newWorld(t)
	w.entry.CertificateAuthorityData = w.otherCA()
	assert.NotContains(t, firstFault(w.examine()).Fix, "Pulumi")
	text, err := w.config.YAML()
	require.NoError(t, err)
	w.options.Piped = []byte(text)
	assert.Regexp(t, `=> if a Pulumi stack .* clusterIdentifierInUse.* Otherwise, write the entries again: .* --kubeconfig FILE$`, line(firstFault(w.examine())))
}
