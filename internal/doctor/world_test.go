package doctor_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

const viewPolicy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"

// world is a healthy cluster "orchid" and a kubeconfig for it, ready to have one thing broken.
// Its API server and its `aws` are small fakes; the end-to-end tests use the real ones.
type world struct {
	t    *testing.T
	aws  *awstest.Server
	home string
	keys awstest.Keys

	cluster awstest.Cluster
	config  kubeconfig.Config
	entry   *kubeconfig.Cluster
	user    *kubeconfig.User
	options doctor.Options

	// refuse makes the API server answer 401 to every token, and lag sets its clock back.
	refuse atomic.Bool
	lag    atomic.Int64
	// mayIn is the one namespace in which the signer has permissions, or nil if it has them in all.
	mayIn atomic.Pointer[string]
	// secrets must appear in no report.
	secrets []string
}

func newWorld(t *testing.T) *world {
	t.Helper()
	w := &world{t: t, aws: awstest.New(t)}
	w.home = w.aws.Isolate(t)
	t.Setenv("PATH", w.home)

	server := httptest.NewUnstartedServer(http.HandlerFunc(w.serve))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)

	w.signAs(w.aws.AddUser(awstest.User{Name: "ann"}))
	w.cluster = awstest.Cluster{
		Name: "orchid", Endpoint: server.URL, CA: encodeCA(server.Certificate().Raw),
		AccessEntries: []awstest.AccessEntry{{PrincipalARN: w.keys.ARN, Policies: []awstest.AccessPolicy{{ARN: viewPolicy}}}},
	}
	w.config = render.Settings{
		Target:     authenticator.Target{ClusterName: "orchid", Region: awstest.Region},
		Connection: render.Connection{Endpoint: server.URL, CertificateAuthorityData: w.cluster.CA},
	}.Config()
	w.entry, w.user = &w.config.Clusters[0].Cluster, &w.config.Users[0].User
	return w
}

func (w *world) serve(out http.ResponseWriter, r *http.Request) {
	out.Header().Set("Date", time.Now().Add(-time.Duration(w.lag.Load())).UTC().Format(http.TimeFormat))
	if r.URL.Path == "/version" {
		_, _ = io.WriteString(out, `{"gitVersion": "v1.34.3-eks-113cf36"}`)
		return
	}
	presigned, _ := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "+bearer.Prefix))
	verify, err := http.NewRequestWithContext(r.Context(), http.MethodGet, string(presigned), nil)
	if err != nil || w.refuse.Load() {
		out.WriteHeader(http.StatusUnauthorized)
		return
	}
	verify.Header.Set("X-K8s-Aws-Id", "orchid")
	verdict, err := w.aws.Transport().RoundTrip(verify)
	if err != nil || verdict.Body.Close() != nil || verdict.StatusCode != http.StatusOK {
		out.WriteHeader(http.StatusUnauthorized)
		return
	}
	if strings.HasSuffix(r.URL.Path, "/selfsubjectaccessreviews") {
		var review struct {
			Spec struct{ ResourceAttributes struct{ Namespace string } }
		}
		only := w.mayIn.Load()
		allowed := json.NewDecoder(r.Body).Decode(&review) == nil && (only == nil || *only == review.Spec.ResourceAttributes.Namespace)
		_, _ = fmt.Fprintf(out, `{"kind": "SelfSubjectAccessReview", "status": {"allowed": %t}}`, allowed)
		return
	}
	_, _ = io.WriteString(out, `{"kind": "SelfSubjectReview", "status": {"userInfo": {"username": "ann", "groups": ["ops"]}}}`)
}

// signAs exports the keys, and has `aws` print a token that they signed.
func (w *world) signAs(keys awstest.Keys) {
	w.keys = keys
	w.secrets = append(w.secrets, keys.AccessKeyID, keys.SecretAccessKey, bearer.Prefix)
	awstest.Setenv(w.t, keys.Env()...)
	w.program("aws", w.printToken("orchid"))
}

func (w *world) token(name string) string {
	credentials := w.keys.Credentials()
	signed, err := token.Get(w.t.Context(), name, awscreds.Options{Region: awstest.Region, Keys: &credentials})
	require.NoError(w.t, err)
	return signed.Value
}

func (w *world) printToken(name string) program {
	return printCredential(authenticator.ExecV1Beta1, w.token(name))
}

func printCredential(apiVersion, token string) program {
	return program{Stdout: fmt.Sprintf(`{"kind": "ExecCredential", "apiVersion": %q, "status": {"token": %q}}`, apiVersion, token)}
}

// forged is a token that says it was signed at that time, for that host. Its signature is no good.
func forged(host string, at time.Time) string {
	return bearer.Prefix + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil,
		"https://%s/?Action=GetCallerIdentity&X-Amz-Credential=AKID/day/eu-west-1/sts/aws4_request&X-Amz-Date=%s",
		host, at.UTC().Format("20060102T150405Z")))
}

// write saves a file in the home folder, and returns its path.
func (w *world) write(name, text string) string {
	path := filepath.Join(w.home, name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// dropKeys takes the keys out of the environment.
func (w *world) dropKeys() {
	awstest.Unsetenv(w.t, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
}

// nameByARN names the context as the AWS CLI does, which tells the cluster's account and region.
func (w *world) nameByARN() {
	w.config.Contexts[0].Name, w.config.CurrentContext = w.cluster.ARN(), w.cluster.ARN()
}

func (w *world) save(name string, config kubeconfig.Config) string {
	text, err := config.YAML()
	require.NoError(w.t, err)
	return w.write(name, text)
}

// settle tells EKS of the cluster, and saves the kubeconfig unless the test has.
func (w *world) settle() {
	if w.cluster.Name != "" {
		w.aws.PutCluster(w.cluster)
	}
	if os.Getenv("KUBECONFIG") == "" && w.options.Kubeconfig == "" {
		w.options.Kubeconfig = w.save("config", w.config)
	}
}

// examine runs doctor, and holds the report to the rules that every report keeps.
func (w *world) examine() doctor.Report {
	w.t.Helper()
	w.settle()
	report, err := doctor.Run(w.t.Context(), w.options)
	require.NoError(w.t, err)

	text, err := json.Marshal(report)
	require.NoError(w.t, err)
	for _, secret := range w.secrets {
		assert.NotContains(w.t, string(text), secret)
	}
	var ids []string
	for _, check := range report.Checks {
		ids = append(ids, check.ID)
		assert.NotEmpty(w.t, check.Detail, check.ID)
		if check.Status == doctor.Fail || check.Status == doctor.Warn {
			assert.NotEmpty(w.t, check.Fix, check.ID)
		}
		if runtime.GOOS == "windows" {
			assert.NotRegexp(w.t, `\b(export|unset|chmod|sudo|Set-Item)\b|/dev/null`, check.Fix)
			for _, command := range strings.Split(check.Fix, "\n")[1:] {
				if isSentence := strings.HasSuffix(command, ":"); !isSentence && strings.ContainsAny(command, "'$") {
					assert.Regexp(w.t, "# in PowerShell$", command)
				}
			}
		}
	}
	assert.Equal(w.t, "config command api-version region credentials endpoint tls clock authentication access-entry kubectl-skew helm-skew",
		strings.Join(ids, " "))
	return report
}

func firstFault(report doctor.Report) doctor.Check {
	for _, check := range report.Checks {
		if check.Status == doctor.Fail || check.Status == doctor.Warn {
			return check
		}
	}
	return doctor.Check{}
}

func pick(report doctor.Report, id string) doctor.Check {
	for _, check := range report.Checks {
		if check.ID == id {
			return check
		}
	}
	return doctor.Check{}
}

// line renders a check for matching: "fail tls: detail => fix".
func line(check doctor.Check) string {
	return fmt.Sprintf("%s %s: %s => %s", check.Status, check.ID, check.Detail, strings.ReplaceAll(check.Fix, "\n", " "))
}

func encodeCA(certificates ...[]byte) string {
	var text []byte
	for _, der := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})...)
	}
	return base64.StdEncoding.EncodeToString(text)
}

// otherCA is a CA that has signed nothing.
func (w *world) otherCA() string {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(w.t, err)
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(w.t, err)
	return encodeCA(der)
}
