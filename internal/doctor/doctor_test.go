package doctor_test

import (
	"context"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

const (
	eksEndpoint = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"
	closedPort  = "https://127.0.0.1:1"
	publicSTS   = "sts.eu-west-1.amazonaws.com"
)

// offline points the kubeconfig and EKS at a real-looking endpoint, and has dial stand for the network.
func (w *world) offline(dial func(context.Context) error) {
	w.entry.Server, w.cluster.Endpoint = eksEndpoint, eksEndpoint
	w.options.Network.Dial = func(ctx context.Context, _, _ string) (net.Conn, error) { return nil, dial(ctx) }
}

func noSuchHost(context.Context) error { return &net.DNSError{Err: "no such host", IsNotFound: true} }

func dropsAt(address string) func(context.Context) error {
	return func(ctx context.Context) error {
		httptrace.ContextClientTrace(ctx).ConnectStart("tcp", address)
		return os.ErrDeadlineExceeded
	}
}

// pasted matches a command as this system's shell takes it.
func pasted(line shell.Line) string { return regexp.QuoteMeta(line.String()) }

// denyPlugins writes a kuberc that forbids every exec block, for a kubectl of that version.
func (w *world) denyPlugins(version string) {
	path := filepath.Join(w.home, "kuberc")
	require.NoError(w.t, os.WriteFile(path, []byte("apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\ncredentialPluginPolicy: DenyAll\n"), 0o600))
	w.t.Setenv("KUBERC", path)
	w.program("kubectl", program{Stdout: `{"clientVersion": {"gitVersion": "v` + version + `.0"}}`})
}

// Each row plants one fault, and gives a pattern for the first failure or warning.
func TestTheFirstFaultIsTheCause(t *testing.T) {
	for _, c := range []struct {
		want  string
		plant func(w *world)
	}{
		{`fail config: .*nowhere does not exist => .*update-kubeconfig`, func(w *world) { w.options.Kubeconfig = filepath.Join(w.home, "nowhere") }},
		{`fail config: no current-context .* kubectl config use-context orchid.eu-west-1`, func(w *world) { w.config.CurrentContext = "" }},
		{`fail config: there is no context "fern"`, func(w *world) { w.options.Context = "fern" }},
		{`fail config: .* names the user .* no entry => .* update-kubeconfig --name orchid`, func(w *world) { w.nameByARN(); w.config.Users = nil }},
		{`fail config: .* names the cluster .* no entry`, func(w *world) { w.config.Clusters = nil }},
		{`fail config: .*config: line 7: .* not base64`, func(w *world) { w.entry.CertificateAuthorityData = "?" }},
		{`fail config: the cluster entry .* cannot be read`, func(w *world) { w.entry.CertificateAuthorityData, w.entry.CertificateAuthority = "", "gone.crt" }},
		{`fail config: .*~`, func(w *world) { w.save("config", w.config); w.t.Setenv("KUBECONFIG", "~/config") }},
		{`fail config: there is no context in standard input => .* --kubeconfig FILE$`, func(w *world) { w.options.Piped = []byte{} }},
		{`fail config: .* expired .* in place of running the exec block => .* eksauth repair --write`, func(w *world) {
			w.user.Token = forged(publicSTS, time.Now().Add(-time.Hour))
		}},
		{`warn config: .* expires at .* => .* update-kubeconfig`, func(w *world) { *w.user = kubeconfig.User{Token: w.token("orchid")} }},
		{`warn config: .* never runs its exec block`, func(w *world) { w.user.Token = "a-service-account" }},

		{`fail command: aws is not on PATH.* => .* --authenticator eksauth`, func(w *world) { w.t.Setenv("PATH", w.t.TempDir()) }},
		{`fail command: .* expands neither ~`, func(w *world) { w.user.Exec.Command = "~/aws" }},
		{`fail command: aws printed something that is not JSON .* => .* eksauth repair`, func(w *world) {
			w.user.Exec.Args = w.user.Exec.Args[:6]
			w.program("aws", program{Stdout: w.token("orchid")})
		}},
		{`fail command: aws printed something that is not JSON .* => .* --output json$`, func(w *world) { w.program("aws", program{Stdout: "Welcome!"}) }},
		{`fail command: .* => run it to see the whole error: ` + pasted(shell.Command("sign-in").WithEnv("AWS_CLI_AUTO_PROMPT=off").DiscardOutput()),
			func(w *world) { w.script(fails("no")) }},
		{`fail command: .*usage: aws \[--profile\]`, func(w *world) { w.program("aws", fails("usage: aws [--profile]")) }},
		{`fail command: .* gave no token within 300ms`, func(w *world) { w.options.Timeout = 200 * time.Millisecond; w.script(program{Hangs: true}) }},
		{`fail command: the credentialPluginPolicy in .* forbids aws, .* => .* \{name: "aws"\}`, func(w *world) {
			w.denyPlugins("1.35")
			w.t.Cleanup(func() { assert.Empty(w.t, w.runs("aws")) })
		}},
		{`warn command: .* forbids aws, .* the kubectl on PATH is older`, func(w *world) { w.denyPlugins("1.34") }},
		{`warn command: .* interactiveMode Always`, func(w *world) { w.user.Exec.InteractiveMode = "Always" }},

		{`fail api-version: .* dropped in 1.24 => .* eksauth repair`, func(w *world) { w.user.Exec.APIVersion = authenticator.ExecV1Alpha1 }},
		{`fail api-version: .* needs an interactiveMode`, func(w *world) { w.user.Exec.APIVersion = authenticator.ExecV1 }},
		{`fail api-version: .* answered in .*v1alpha1 => upgrade`, func(w *world) { w.program("aws", printCredential(authenticator.ExecV1Alpha1, "t")) }},

		{`warn region: .* no region.* => .* --region eu-west-1`, func(w *world) { w.user.Exec.Args = w.user.Exec.Args[2:] }},
		{`fail region: .* => .* --region REGION`, func(w *world) {
			w.user.Exec.Args = w.user.Exec.Args[2:]
			w.program("aws", fails("You must specify a region."))
		}},
		{`warn region: the exec block says us-east-1, but the cluster is in eu-west-1`, func(w *world) {
			w.config.Contexts[0].Name, w.config.CurrentContext, w.user.Exec.Args[1] = w.cluster.ARN(), w.cluster.ARN(), "us-east-1"
		}},

		{`fail credentials: .* => sign in again: eksauth login --profile ops`, func(w *world) {
			w.user.Exec.Args = append(w.user.Exec.Args, "--profile", "ops")
			w.program("aws", fails("Error when retrieving token from sso: Token has expired and refresh failed"))
		}},
		{`fail credentials: .* no SSO login to "my team" => sign in again: ` +
			pasted(shell.Command("eksauth", "login", "--sso-session", "my team").WithEnv("AWS_CONFIG_FILE=/team")), func(w *world) {
			w.user.Exec.Command, w.user.Exec.Env = "eksauth", []authenticator.EnvVar{{Name: "AWS_CONFIG_FILE", Value: "/team"}}
			w.user.Exec.Args = append(w.user.Exec.Args, "--sso-session", "my team", "--sso-account", "111122223333", "--sso-role", "Ops")
			w.program("eksauth", stating(problem.SSOLoginEnded, `there is no SSO login to "my team"`))
		}},
		{`fail credentials: the user entry .* no exec block and no token`, func(w *world) { w.user.Exec = nil }},
		{`fail credentials: the user entry .* password`, func(w *world) { w.user.Username, w.user.Password = "ann", "hunter2" }},
		{`warn credentials: the user entry .* oidc`, func(w *world) { *w.user = kubeconfig.User{AuthProvider: &kubeconfig.AuthProvider{Name: "oidc"}} }},
		{`fail credentials: .* => let this machine reach STS`, func(w *world) {
			w.program("aws", fails("failed to refresh cached credentials: dial tcp: i/o timeout"))
		}},
		{`fail credentials: STS refuses .* in the environment are revoked`, func(w *world) { w.aws.Revoke(w.keys.AccessKeyID) }},
		{`fail credentials: .* wrong secret key`, func(w *world) { w.keys.SecretAccessKey = "mistyped"; w.signAs(w.keys) }},
		{`warn credentials: .*user/ann signs.* override the exec block's AWS_PROFILE=ops => clear the keys.*AWS_ACCESS_KEY_ID`, func(w *world) {
			path := filepath.Join(w.home, "team.ini")
			require.NoError(w.t, os.WriteFile(path, []byte("[profile ops]\n"), 0o600))
			w.user.Exec.Env = []authenticator.EnvVar{{Name: "AWS_PROFILE", Value: "ops"}, {Name: "AWS_CONFIG_FILE", Value: path}}
		}},

		{`fail endpoint: .* does not start with https://.* --server https://127.0.0.1:\d+ `, func(w *world) { w.entry.Server = strings.TrimPrefix(w.entry.Server, "https://") }},
		{`fail endpoint: .* has a server that is not a URL`, func(w *world) { w.entry.Server = "https://<your endpoint>" }},
		{`fail endpoint: DNS does not resolve .* at this endpoint => check this machine's DNS`, func(w *world) { w.offline(noSuchHost) }},
		{`fail endpoint: DNS .* may have been deleted`, func(w *world) { w.offline(noSuchHost); w.cluster.Name = "" }},
		{`fail endpoint: DNS .* at https://new.test, so the cluster was re-created, or .* another account .* update-kubeconfig --name orchid`, func(w *world) {
			w.offline(noSuchHost)
			w.cluster.Endpoint = "https://new.test"
		}},
		{`fail endpoint: .* no endpoint yet`, func(w *world) { w.offline(noSuchHost); w.cluster.Endpoint, w.cluster.Status = "", "CREATING" }},
		{`fail endpoint: .* timed out .* 10.0.3.7 is a private address => .* --proxy-url`, func(w *world) { w.offline(dropsAt("10.0.3.7:443")) }},
		{`fail endpoint: .* private only`, func(w *world) { w.offline(noSuchHost); w.cluster.PrivateOnly = true }},
		{`fail endpoint: .* admits only 198.51.100.0/24`, func(w *world) {
			w.offline(dropsAt("203.0.113.9:443"))
			w.cluster.PublicAccessCIDRs = []string{"198.51.100.0/24"}
		}},
		{`fail endpoint: .* => start the tunnel`, func(w *world) {
			w.cluster.Endpoint, w.entry.Server, w.entry.TLSServerName = eksEndpoint, closedPort, strings.TrimPrefix(eksEndpoint, "https://")
		}},
		{`fail endpoint: .* through the proxy http://127.0.0.1:1 \(HTTPS_PROXY\) .* NO_PROXY`, func(w *world) {
			w.secrets = append(w.secrets, "hunter2")
			w.options.Network.Proxy = http.ProxyURL(&url.URL{Scheme: "http", Host: "127.0.0.1:1", User: url.UserPassword("ann", "hunter2")})
		}},
		{`fail endpoint: .* through the proxy .* re-created`, func(w *world) {
			w.entry.Server, w.entry.ProxyURL = eksEndpoint, "http://127.0.0.1:1"
		}},
		{`warn endpoint: .* answers, but EKS has .* re-created`, func(w *world) { w.cluster.Endpoint, w.cluster.CA = eksEndpoint, w.otherCA() }},

		{`fail tls: .* CA is stale.* no longer works => .* update-kubeconfig --name orchid --region eu-west-1 --authenticator awsCli --alias`, func(w *world) { w.entry.CertificateAuthorityData = w.otherCA() }},
		{`fail tls: .* CA is stale.* => copy .* --dry-run`, func(w *world) {
			w.entry.CertificateAuthorityData = w.otherCA()
			w.program("vault", w.printToken("orchid"))
			w.user.Exec.Command, w.user.Exec.Args = "vault", append([]string{"exec", "--", "aws"}, w.user.Exec.Args...)
		}},
		{`fail tls: .* something else answers`, func(w *world) { w.cluster.CA = w.otherCA(); w.entry.CertificateAuthorityData = w.cluster.CA }},
		{`fail tls: .* not for other.test => .* --tls-server-name`, func(w *world) { w.entry.TLSServerName = "other.test" }},
		{`fail tls: the TLS handshake failed`, func(w *world) {
			plain := httptest.NewServer(nil)
			w.t.Cleanup(plain.Close)
			w.entry.Server = "https://" + plain.Listener.Addr().String()
			w.cluster.Endpoint = w.entry.Server
		}},
		{`warn tls: insecure-skip-tls-verify`, func(w *world) { w.entry.CertificateAuthorityData, w.entry.InsecureSkipTLSVerify = "", true }},
		{`fail tls: .* no PEM certificate`, func(w *world) { w.entry.CertificateAuthorityData = "Q0E=" }},
		{`warn tls: .* EKS has a new CA .* which EKS will do by 2031-02-03`, func(w *world) {
			old, _ := base64.StdEncoding.DecodeString(w.cluster.CA)
			next, _ := base64.StdEncoding.DecodeString(w.otherCA())
			w.cluster.CA = string(old) + string(next)
			w.cluster.Authorities = []awstest.CertificateAuthority{
				{PEM: string(next), SigningStatus: "NOT_USED", FinalAutoActivation: time.Date(2031, 2, 3, 0, 0, 0, 0, time.UTC)},
			}
		}},

		{`warn clock: .* ahead of`, func(w *world) { w.lag.Store(int64(3 * time.Minute)) }},
		{`fail clock: .* behind`, func(w *world) { w.lag.Store(int64(-time.Hour)) }},

		{`fail authentication: .* signed for the cluster name "fern", but this server is "orchid"`, func(w *world) {
			w.aws.PutCluster(awstest.Cluster{Name: "fern", Endpoint: eksEndpoint, CA: w.otherCA()})
			w.user.Exec.Args[5] = "fern"
			w.program("aws", w.printToken("fern"))
		}},
		{`fail authentication: .* not signed for the cluster name "orchid"`, func(w *world) { w.script(w.printToken("fern")) }},
		{`fail authentication: .* signed for sts.internal.test`, func(w *world) {
			w.aws.Inject("GetCallerIdentity", awstest.ServerError, awstest.Always)
			w.program("aws", printCredential(authenticator.ExecV1Beta1, forged("sts.internal.test", time.Now())))
		}},
		{`fail authentication: .* not an EKS token`, func(w *world) { w.nameByARN(); *w.user = kubeconfig.User{Token: "a-revoked-one"} }},
		{`fail authentication: .* yet .*user/ann has an access entry => .* seconds to apply`, func(w *world) { w.refuse.Store(true) }},

		{`warn access-entry: .* no policy and no group.* => .*AccessPolicyAssociation`, func(w *world) { w.cluster.AccessEntries[0].Policies = nil }},
		{`warn kubectl-skew: kubectl 1.36 .* => install a kubectl from 1.33 to 1.35.*stable-1.34.txt`, func(w *world) {
			w.program("kubectl", program{Stdout: `{"clientVersion": {"gitVersion": "v1.36.0"}}`})
		}},
		{`warn helm-skew: Helm supports Kubernetes 1.35 to 1.38.* => install an older Helm`, func(w *world) {
			w.program("helm", program{Stdout: `version.BuildInfo{Version:"v4.4.0", KubeClientVersion:"v1.38"}`})
		}},
	} {
		t.Run(strings.NewReplacer(".*", "", "/", "").Replace(c.want), func(t *testing.T) {
			w := newWorld(t)
			c.plant(w)
			assert.Regexp(t, "^"+c.want, line(firstFault(w.examine())))
		})
	}
}

func TestWhatKubectlCanLiveWithIsNoFault(t *testing.T) {
	for name, plant := range map[string]func(w *world){
		"nothing":            func(*world) {},
		"a script":           func(w *world) { w.script(w.printToken("orchid")) },
		"an alias":           func(w *world) { w.cluster.Endpoint = eksEndpoint },
		"a relative command": func(w *world) { w.user.Exec.Command = "." + string(filepath.Separator) + "aws" },
		"a CA bundle with more than EKS has": func(w *world) {
			kept, _ := base64.StdEncoding.DecodeString(w.cluster.CA)
			retired, _ := base64.StdEncoding.DecodeString(w.otherCA())
			w.entry.CertificateAuthorityData = base64.StdEncoding.EncodeToString(append(retired, kept...))
		},
		"no sight of EKS": func(w *world) { w.cluster.Name = "" },
		"no way to STS":   func(w *world) { w.t.Setenv("AWS_ENDPOINT_URL_STS", closedPort) },
		"another account's namesake": func(w *world) {
			arn := awstest.Cluster{Name: "orchid", Account: "444455556666"}.ARN()
			w.config.Contexts[0].Name, w.config.CurrentContext = arn, arn
			w.cluster.Endpoint, w.cluster.CA = eksEndpoint, w.otherCA()
		},
		"a list, where the first file wins": func(w *world) {
			rest := w.config
			rest.CurrentContext, rest.Users = "fern", []kubeconfig.NamedUser{{Name: w.config.Users[0].Name}}
			front := kubeconfig.Config{CurrentContext: w.config.CurrentContext, Users: w.config.Users}
			w.t.Setenv("KUBECONFIG", strings.Join([]string{w.save("front", front), "", filepath.Join(w.home, "absent"), w.save("rest", rest)}, string(filepath.ListSeparator)))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			plant(w)
			report := w.examine()
			assert.Zero(t, firstFault(report))
			assert.Equal(t, "ok authentication: Kubernetes user ann, in the groups ops => ", line(pick(report, "authentication")))
		})
	}
}

func TestChecksThatNeedAFailedOneAreSkipped(t *testing.T) {
	w := newWorld(t)
	w.program("aws", program{Exit: 1})
	var statuses []string
	report := w.examine()
	for _, check := range report.Checks {
		statuses = append(statuses, string(check.Status))
	}
	assert.Equal(t, "ok fail skip skip skip ok ok ok skip skip skip skip", strings.Join(statuses, " "))
	assert.Equal(t, "not checked, because command failed", pick(report, "authentication").Detail)
}

func TestAPluginsSecretsAreHidden(t *testing.T) {
	w := newWorld(t)
	w.secrets = append(w.secrets, "from-the-block", "from-a-file", "proxy-password", "from-the-args", "\\u001b")
	w.user.Exec.Env = []authenticator.EnvVar{{Name: "VAULT_TOKEN", Value: "from-the-block"}}
	w.script(fails("\033[2J $AWS_SECRET_ACCESS_KEY $VAULT_TOKEN from-the-args " + w.token("orchid") +
		" aws_secret_access_key = from-a-file http://ann:proxy-password@proxy.test boom"))
	w.user.Exec.Args = []string{"-c", "AWS_SESSION_TOKEN=from-the-args; sign"}
	assert.Regexp(t, `^fail .*\[hidden\].*boom`, line(firstFault(w.examine())))
}

func TestWhatAPluginPrintsCannotSteerTheTerminal(t *testing.T) {
	w := newWorld(t)
	w.script(fails("\033[2J\u202eboom"))
	assert.Contains(t, firstFault(w.examine()).Detail, `\x1b[2J\u202eboom`)
}

func TestAServerThatSwitchesProtocolsCannotHoldACheck(t *testing.T) {
	switches := http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(out).Hijack()
		if assert.NoError(t, err) {
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn) // It stays open for as long as doctor leaves it so.
		}
	})
	secure, plain := httptest.NewTLSServer(switches), httptest.NewServer(switches)
	defer secure.Close()
	defer plain.Close()
	w := newWorld(t)
	w.entry.Server, w.entry.CertificateAuthorityData = secure.URL, encodeCA(secure.Certificate().Raw)
	t.Setenv("AWS_ENDPOINT_URL", plain.URL)
	assert.Regexp(t, `^fail authentication: the server answered 101`, line(firstFault(w.examine())))
}

func TestTextIsColouredOnlyOnRequest(t *testing.T) {
	report := doctor.Report{Checks: []doctor.Check{{ID: "tls", Status: doctor.Fail, Detail: "stale"}}}
	var plain, coloured strings.Builder
	require.NoError(t, report.WriteText(&plain, false))
	require.NoError(t, report.WriteText(&coloured, true))
	assert.Equal(t, "fail  tls             stale\n", plain.String())
	assert.Equal(t, strings.Replace(plain.String(), "fail", "\x1b[1;31mfail\x1b[0m", 1), coloured.String())
}

func TestOneLineStandsForTheChecksAfterAFailedConfig(t *testing.T) {
	w := newWorld(t)
	w.config.CurrentContext = ""
	var text strings.Builder
	require.NoError(t, w.examine().WriteText(&text, false))
	assert.Regexp(t, `^fail  config .*\n +fix: .*\n +kubectl .*\nskip  11 more checks  not checked, because config failed\n$`, text.String())
}
