package doctor_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

const closedPort = "127.0.0.1:1"

// unresolvable is an EKS host with a label too long for DNS, so it fails with no query sent.
var unresolvable = strings.Repeat("a", 64) + ".gr7.eu-west-1.eks.amazonaws.com"

// serveAt moves the cluster, in the kubeconfig and in EKS alike.
func (p *patient) serveAt(endpoint string) { p.entry.Server, p.record.Endpoint = endpoint, endpoint }

func (p *patient) proxyToCluster() *httputil.ReverseProxy {
	target, err := url.Parse(orchid.Endpoint)
	require.NoError(p.t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(orchid.CA.PEM))
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	return proxy
}

// shiftDate puts a proxy before the API server that dates its replies by another clock.
func (p *patient) shiftDate(by time.Duration) {
	proxy := p.proxyToCluster()
	proxy.ModifyResponse = func(reply *http.Response) error {
		reply.Header.Set("Date", time.Now().Add(by).UTC().Format(http.TimeFormat))
		return nil
	}
	certificate, key := orchid.CA.Issue(p.t)
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	require.NoError(p.t, err)
	server := httptest.NewUnstartedServer(proxy)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	p.t.Cleanup(server.Close)
	p.serveAt(server.URL)
}

// oldToken is a real token, but for a date of signing that is long past.
func (p *patient) oldToken() string {
	presigned, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(p.token(), bearer.Prefix))
	require.NoError(p.t, err)
	presigned = regexp.MustCompile(`X-Amz-Date=\d{4}`).ReplaceAll(presigned, []byte("X-Amz-Date=2020"))
	return bearer.Prefix + base64.RawURLEncoding.EncodeToString(presigned)
}

func (p *patient) dropRegion() {
	p.user.Exec.Args = []string{"token", "--cluster-name", "orchid"}
}

// fault is one thing planted, and what doctor must make of it.
type fault struct {
	plant func(p *patient)
	// first matches the first failure or warning, and entry, if set, the access-entry check.
	first, entry string
	// noCure says why the last line of the fix is not pasted. Every other fix that has a command must leave no fault.
	noCure string
	// stopsKubectl means that the real kubectl must fail too.
	stopsKubectl bool
}

var faults = map[string]fault{
	"a missing context": {
		plant: func(p *patient) { p.config.CurrentContext = "fern" },
		first: `fail config: there is no context "fern"`, stopsKubectl: true,
	},
	"a context with no user": {
		plant: func(p *patient) { p.nameByARN(); p.config.Users[0].Name = "renamed" },
		first: `fail config: .* names the user .* => .* eksauth update-kubeconfig`, stopsKubectl: true,
	},
	"a dead static token": {
		plant: func(p *patient) { p.user.Token = p.oldToken() },
		first: `fail config: .* static EKS token that expired .* eksauth repair`, stopsKubectl: true,
	},
	"a program not on PATH": {
		plant: func(p *patient) {
			p.use(authenticator.Login{})
			require.NoError(p.t, os.Remove(filepath.Join(p.Bin, "aws")))
		},
		first: `fail command: aws is not on PATH.* eksauth repair`, stopsKubectl: true,
	},
	"output that is not JSON": {
		plant: func(p *patient) {
			p.use(authenticator.Login{})
			p.user.Exec.Args = []string{"--region", awstest.Region, "eks", "get-token", "--cluster-name", "orchid"}
			p.WriteFile(".aws/config", "[default]\noutput = text\n")
		},
		first: `fail command: aws printed something that is not JSON .* eksauth repair`, stopsKubectl: true,
	},
	"a plugin that hangs": {
		plant:  func(p *patient) { p.use(authenticator.Login{}); p.script("aws", "/bin/sleep 600 & wait") },
		first:  `fail command: .* gave no token within 7.5s`,
		noCure: "it only shows what the program waits for",
	},
	"v1alpha1": {
		plant: func(p *patient) { p.user.Exec.APIVersion = authenticator.ExecV1Alpha1 },
		first: `fail api-version: .* eksauth repair`, stopsKubectl: true,
	},
	"an answer in another version": {
		plant: func(p *patient) {
			p.use(authenticator.Login{Authenticator: authenticator.IAMAuthenticator, ExecAPIVersion: "v1"})
			// As old releases did, it takes no notice of what it is asked for.
			p.script("aws-iam-authenticator", `unset KUBERNETES_EXEC_INFO; exec `+rig.Tool(p.t, "aws-iam-authenticator")+` "$@"`)
		},
		first: `fail api-version: the kubeconfig asks for \S+/v1, but .* answered in \S+/v1beta1`, stopsKubectl: true,
	},
	"no region here": {
		plant: (*patient).dropRegion,
		first: `fail region: .* eksauth repair --write --region REGION`, stopsKubectl: true,
	},
	"no region but this machine's": {
		plant: func(p *patient) { p.dropRegion(); p.Setenv("AWS_REGION=" + awstest.Region) },
		first: `warn region: .* eksauth repair --write --region eu-west-1`,
	},
	"no credentials for eksauth": {
		plant: (*patient).DropKeys,
		first: `fail credentials: .* no AWS credentials found .* => .*eksauth `, stopsKubectl: true,
	},
	"no credentials for the AWS CLI": {
		plant: func(p *patient) { p.use(authenticator.Login{}); p.DropKeys() },
		first: `fail credentials: .* aws configure`,
	},
	"no credentials for aws-iam-authenticator": {
		plant: func(p *patient) {
			p.use(authenticator.Login{Authenticator: authenticator.IAMAuthenticator})
			p.DropKeys()
		},
		first: `fail credentials: .* aws configure`,
	},
	"a role that cannot be assumed": {
		plant: func(p *patient) { p.use(authenticator.Login{Identity: identity.Identity{RoleARN: p.role("closed")}}) },
		first: `fail credentials: .* => allow sts:AssumeRole on \S+role/closed`,
	},
	"no SSO login": {
		plant: func(p *patient) {
			p.ssoProfile("ops")
			p.use(authenticator.Login{Identity: identity.Identity{Profile: "ops"}})
		},
		first: `fail credentials: .* => sign in again: eksauth login --profile ops`,
	},
	"revoked keys": {
		plant: func(p *patient) {
			p.WriteFile(".aws/credentials", "[default]\n"+p.newKeys().INI())
			aws.Revoke(p.keys.AccessKeyID)
		},
		first: `fail credentials: .* the keys in the environment are revoked`, stopsKubectl: true,
	},
	"exported keys over the block's profile": {
		plant: func(p *patient) {
			p.use(authenticator.Login{Env: map[string]string{"AWS_PROFILE": "ops"}})
			p.WriteFile(".aws/credentials", "[ops]\n"+p.newKeys().INI())
		},
		first: `warn credentials: \S+user/ann signs.* override the exec block's AWS_PROFILE=ops => .* unset AWS_ACCESS_KEY_ID`,
	},
	"DNS": {
		plant: func(p *patient) { p.serveAt("https://" + unresolvable); p.Setenv("NO_PROXY=" + unresolvable) },
		first: `fail endpoint: DNS does not resolve`,
	},
	"a private-only endpoint": {
		plant:  func(p *patient) { p.serveAt("https://" + closedPort); p.record.PrivateOnly = true },
		first:  `fail endpoint: .* private only => .* VPN.* --proxy-url`,
		noCure: "the proxy's address is an example",
	},
	"a proxy that is down": {
		plant: func(p *patient) { p.entry.ProxyURL = "http://ann:hunter2@" + closedPort },
		first: `fail endpoint: .* through the proxy http://127.0.0.1:1 \(proxy-url\)`,
	},
	"a proxy that refuses": {
		// The rig's HTTPS_PROXY serves AWS's hosts alone. Go goes around a proxy for "localhost", but not for this spelling.
		plant: func(p *patient) {
			p.serveAt(strings.Replace(orchid.Alias, "localhost", "LocalHost", 1))
			p.Unsetenv("NO_PROXY", "no_proxy")
		},
		first: `fail endpoint: .* \(HTTPS_PROXY\) .* 403 Forbidden => .* NO_PROXY`,
	},
	"a server that never answers": {
		plant: func(p *patient) {
			silent, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(p.t, err)
			p.t.Cleanup(func() { _ = silent.Close() })
			p.serveAt("https://" + silent.Addr().String())
		},
		first: `fail endpoint: .* accepted the connection but gave no answer within 5s`,
	},
	"a re-created cluster": {
		plant: func(p *patient) {
			p.entry.Server, p.entry.CertificateAuthorityData = "https://"+closedPort, rig.NewAuthority(p.t).Base64()
		},
		first: `fail endpoint: .* re-created.* eksauth update-kubeconfig`,
	},
	"a stale CA": {
		plant: func(p *patient) { p.entry.CertificateAuthorityData = rig.NewAuthority(p.t).Base64() },
		first: `fail tls: .* CA is stale.* eksauth update-kubeconfig`, stopsKubectl: true,
	},
	"a slow clock": {
		plant:  func(p *patient) { p.shiftDate(20*time.Minute + 30*time.Second) },
		first:  `fail clock: this machine's clock is 20m\S+ behind the server's.* => set the clock`,
		noCure: "it would set this machine's clock",
	},
	"a token for another cluster's name": {
		plant: func(p *patient) { p.user.Exec.Args[slices.Index(p.user.Exec.Args, "orchid")] = "Orchid" },
		first: `fail authentication: .* signed for the cluster name "Orchid", but this server is "orchid"`,
		entry: `skip`, stopsKubectl: true,
	},
	"a token for the cluster's ARN": {
		plant: func(p *patient) { p.use(authenticator.Login{}); p.user.Exec.Args[5] = p.record.ARN() },
		first: `fail authentication: .* signed for the cluster name "arn:\S+", but this server is "orchid"`, stopsKubectl: true,
	},
	"a stale CA, and the cluster's name in a variable": {
		plant: func(p *patient) {
			p.entry.CertificateAuthorityData = rig.NewAuthority(p.t).Base64()
			p.Setenv("SONAR_PROJECT_KEY=orchid")
		},
		first: `fail tls: .* --name orchid `,
	},
	"a stale CA under an SSO role": {
		plant: func(p *patient) {
			p.ssoProfile("ops")
			p.logIn()
			p.use(authenticator.Login{Authenticator: authenticator.EKSAuth, Identity: identity.Identity{SSOSession: "work", SSOAccount: p.record.Account, SSORole: "ops"}})
			p.entry.CertificateAuthorityData = rig.NewAuthority(p.t).Base64()
		},
		first: `fail tls: .* update-kubeconfig .* --sso-session work`,
	},
	"no region, but an ARN as the context's name": {
		plant: func(p *patient) { p.dropRegion(); p.nameByARN() },
		first: `fail region: .* eksauth repair --write --region eu-west-1`, stopsKubectl: true,
	},
	"a static token alone": {
		plant: func(p *patient) { p.nameByARN(); p.user.Token, p.user.Exec = p.oldToken(), nil },
		first: `fail config: .* static EKS token that expired .* update-kubeconfig`, stopsKubectl: true,
	},
	"the authenticator's old name": {
		plant: func(p *patient) {
			p.use(authenticator.Login{Authenticator: authenticator.IAMAuthenticator, Command: authenticator.HeptioProgram})
		},
		first: `fail command: .* renamed .* eksauth repair --write /`, stopsKubectl: true,
	},
	"a program that may not be run": {
		plant: func(p *patient) {
			p.user.Exec.Command = p.WriteFile("my tools/eksauth", "#!/bin/sh\nexec eksauth \"$@\"\n")
			chmod, err := exec.LookPath("chmod")
			require.NoError(p.t, err)
			p.Link("chmod", chmod)
		},
		first: `fail command: .* not executable => .* chmod`, stopsKubectl: true,
	},
	"revoked keys in a profile": {
		plant: func(p *patient) {
			p.WriteFile(".aws/credentials", "[ops]\n"+p.keys.INI())
			p.use(authenticator.Login{Authenticator: authenticator.EKSAuth, Identity: identity.Identity{Profile: "ops"}})
			aws.Revoke(p.keys.AccessKeyID)
		},
		first: `fail credentials: .* => .* aws configure --profile ops$`, stopsKubectl: true,
	},
	"a server with no scheme": {
		plant: func(p *patient) { p.entry.Server = strings.TrimPrefix(p.entry.Server, "https://") },
		first: `fail endpoint: .* kubectl config set-cluster`,
	},
	"a wrong TLS name": {
		plant: func(p *patient) { p.entry.TLSServerName = "other.test" },
		first: `fail tls: .* --tls-server-name 127.0.0.1`, stopsKubectl: true,
	},
	"no check of the server": {
		plant: func(p *patient) { p.entry.CertificateAuthorityData, p.entry.InsecureSkipTLSVerify = "", true },
		first: `warn tls: insecure-skip-tls-verify .* update-kubeconfig`,
	},
	"no access entry": {
		plant: (*patient).evict,
		first: `fail authentication: .* 401 Unauthorized: \S+user/ann has no access entry => create the aws.eks.AccessEntry`,
		entry: `fail .* new aws.eks.AccessEntry.* principalArn: "\S+user/ann".* new aws.eks.AccessPolicyAssociation`, stopsKubectl: true,
	},
	"no entry under API_AND_CONFIG_MAP": {
		plant: func(p *patient) { p.evict(); p.record.AuthenticationMode = "API_AND_CONFIG_MAP" },
		first: `fail authentication: `, entry: `warn .* proves nothing.* cannot be known.* new aws.eks.AccessEntry`,
	},
	"no mapping under CONFIG_MAP": {
		plant: func(p *patient) { p.evict(); p.record.AuthenticationMode = "CONFIG_MAP" },
		first: `fail authentication: .* aws-auth ConfigMap`, entry: `warn .* cannot be known.* kubectl edit configmap aws-auth`,
	},
	"an old kubectl": {
		plant:  func(p *patient) { p.Install("kubectl-old") },
		first:  `warn kubectl-skew: kubectl 1.21 .* server's 1.34 => install a kubectl from 1.33 to 1.35`,
		noCure: "it downloads kubectl",
	},
	"an old kubectl and a v1 exec block": {
		plant: func(p *patient) {
			p.Install("kubectl-old")
			p.use(authenticator.Login{Authenticator: authenticator.EKSAuth, ExecAPIVersion: "v1"})
		},
		first: `fail kubectl-skew: kubectl 1.21 cannot run`, stopsKubectl: true,
		noCure: "it downloads kubectl",
	},
	"an old Helm 3": {
		plant: func(p *patient) { p.Install("helm-3") },
		first: `warn helm-skew: Helm supports Kubernetes 1.21 to 1.24, but the server is 1.34 => install a newer Helm`,
	},
}

func TestTheFirstFaultIsTheOnePlantedAndItsFixCuresIt(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newPatient(t)
			p.Install("kubectl")
			fault.plant(p)
			p.settle()

			r := p.examine()
			require.Regexp(t, "^"+fault.first, line(r.firstFault()))
			assert.Regexp(t, "^"+fault.entry, r.of("access-entry"))
			if fault.stopsKubectl {
				assert.NotZero(t, p.Try("kubectl", "get", "--raw", "/api").ExitCode)
			}
			if fix := r.firstFault().Fix; strings.Contains(fix, "\n") && fault.noCure == "" {
				p.paste(fix)
				assert.Zero(t, p.examine().firstFault(), fix)
				assert.Contains(t, p.Run("kubectl", "get", "--raw", "/api"), "APIVersions")
			}
		})
	}
}

func TestPastingAFixChangesNobodysIdentity(t *testing.T) {
	p := newPatient(t)
	p.Install("kubectl")
	p.WriteFile(".aws/credentials", "[ops]\n"+p.keys.INI())
	p.DropKeys()
	role := aws.AddRole(awstest.Role{ARN: p.role("deployer")})
	p.admit(role, role)
	orchid.Allow(role, "deployer")
	p.use(authenticator.Login{
		Authenticator: authenticator.IAMAuthenticator, Identity: identity.Identity{RoleARN: role}, Env: map[string]string{"AWS_PROFILE": "ops"},
	})
	p.entry.CertificateAuthorityData = rig.NewAuthority(t).Base64()
	p.settle()
	p.Run("eksauth", "update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--profile", "ops", "--keep-context")

	p.paste(p.examine().firstFault().Fix)
	whoAmI := []string{"auth", "whoami", "--output", "jsonpath={.status.userInfo.username}"}
	assert.Equal(t, "deployer", p.Run("kubectl", whoAmI...))
	assert.Equal(t, "ann", p.Run("kubectl", append(whoAmI, "--context", p.record.ARN())...))
}
