package awscreds

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/logging"
	"golang.org/x/net/http/httpproxy"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func (s *settings) newClientConfig(via route) (aws.Config, error) {
	s.beforeWaiting()
	attempts, err := strconv.Atoi(cmp.Or(s.setting("AWS_MAX_ATTEMPTS", "max_attempts"), "0"))
	if err != nil || attempts < 0 {
		return aws.Config{}, problem.New("AWS_MAX_ATTEMPTS, or the profile's max_attempts, is not a count", "correct or remove it")
	}
	if err := s.profile.CheckUTF8("ca_bundle"); err != nil && s.getenv("AWS_CA_BUNDLE") == "" {
		return aws.Config{}, err
	}
	client, err := via.client()
	if err != nil {
		return aws.Config{}, err
	}
	cfg := aws.Config{
		Region: s.region, Credentials: aws.AnonymousCredentials{}, HTTPClient: client, Logger: logging.Nop{},
		BaseEndpoint: optional(cmp.Or(s.endpoints("")...)), ConfigSources: []any{endpointSource{s}},
	}
	awscall.Configure(&cfg, attempts)
	return cfg, nil
}

// route is the way to AWS: the proxies, and the file of CAs to trust in place of the system's.
type route struct {
	proxies  httpproxy.Config
	caBundle string
}

func (s *settings) route() route {
	either := func(name string) string { return cmp.Or(s.getenv(name), s.getenv(strings.ToLower(name))) }
	return route{
		proxies:  httpproxy.Config{HTTPProxy: either("HTTP_PROXY"), HTTPSProxy: either("HTTPS_PROXY"), NoProxy: either("NO_PROXY")},
		caBundle: cmp.Or(s.awsCABundle(), s.requestsCABundle()),
	}
}

func (s *settings) awsCABundle() string {
	return s.expandPath(cmp.Or(s.getenv("AWS_CA_BUNDLE"), s.profile.Text("ca_bundle")))
}

// requestsCABundle returns the bundle that is set for Python's HTTP libraries. The AWS CLI trusts it; the SDK does not.
func (s *settings) requestsCABundle() string {
	if s.Rules != identity.CLIRules {
		return ""
	}
	return s.expandPath(s.getenv("REQUESTS_CA_BUNDLE"))
}

// ProfileCABundle returns the absolute path of a CA bundle that opts trust only because of their active profile, or "".
// A command that runs later with no profile set would not trust it.
func ProfileCABundle(opts Options) string {
	opts.Warn = func(string) {} // Signing gives the same warnings.
	s, err := loadSettings(opts)
	if err != nil || s.awsCABundle() == "" {
		return ""
	}
	bundle := s.awsCABundle()
	s.profile, _ = s.files.Profile(awsprofile.Default)
	if s.keepOnlySignersSettings(); s.awsCABundle() == bundle {
		return ""
	}
	absolute, _ := filepath.Abs(bundle) // It fails only with no working folder, where a relative path is of no use.
	return absolute
}

// clients holds one HTTP client for each route, so that a process's many identities share connections.
var clients sync.Map

func (r route) client() (aws.HTTPClient, error) {
	if client, made := clients.Load(r); made {
		return client.(aws.HTTPClient), nil
	}
	var roots *x509.CertPool
	if r.caBundle != "" {
		const hint = "check the first that is set of AWS_CA_BUNDLE, the profile's ca_bundle and REQUESTS_CA_BUNDLE"
		bundle, err := os.ReadFile(r.caBundle)
		if err != nil {
			return nil, problem.WithHint(fmt.Errorf("reading the CA bundle: %w", err), hint)
		}
		if roots = x509.NewCertPool(); !roots.AppendCertsFromPEM(bundle) {
			return nil, problem.New(r.caBundle+" holds no PEM certificate", hint)
		}
	}
	proxyFor := r.proxies.ProxyFunc()
	client, _ := clients.LoadOrStore(r, awscall.HTTPClient(func(transport *http.Transport) {
		transport.Proxy = func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) }
		transport.TLSClientConfig = &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: roots}
	}))
	return client.(aws.HTTPClient), nil
}

// endpoints returns each place that may give a service another endpoint, the strongest first. A service is named as
// in a [services] section, such as "sso_oidc".
func (s *settings) endpoints(service string) []string {
	if s.isOn("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls") {
		return make([]string, 4)
	}
	services := s.files.Services(s.profile.Text("services"))
	return []string{
		s.getenv("AWS_ENDPOINT_URL_" + strings.ToUpper(service)), s.getenv("AWS_ENDPOINT_URL"),
		services.Nested(service, "endpoint_url"), s.profile.Text("endpoint_url"),
	}
}

func (s *settings) useFIPS() bool { return s.isOn("AWS_USE_FIPS_ENDPOINT", "use_fips_endpoint") }

func (s *settings) useDualStack() bool {
	return s.isOn("AWS_USE_DUALSTACK_ENDPOINT", "use_dualstack_endpoint")
}

// endpointSource answers what the SDK's clients ask of a configuration's sources when they choose an endpoint.
type endpointSource struct{ s *settings }

func (e endpointSource) GetServiceBaseEndpoint(_ context.Context, sdkID string) (string, bool, error) {
	endpoint := cmp.Or(e.s.endpoints(strings.ReplaceAll(strings.ToLower(sdkID), " ", "_"))...)
	return endpoint, endpoint != "", nil
}

func (e endpointSource) GetUseFIPSEndpoint(context.Context) (aws.FIPSEndpointState, bool, error) {
	return aws.FIPSEndpointStateEnabled, e.s.useFIPS(), nil
}

func (e endpointSource) GetUseDualStackEndpoint(context.Context) (aws.DualStackEndpointState, bool, error) {
	return aws.DualStackEndpointStateEnabled, e.s.useDualStack(), nil
}
