package apiserver_test

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// apiServer serves handler over TLS, and returns an entry that trusts it.
func apiServer(t *testing.T, handler http.HandlerFunc) kubeconfig.Cluster {
	t.Helper()
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return kubeconfig.Cluster{Server: server.URL, CertificateAuthorityData: base64.StdEncoding.EncodeToString(ca)}
}

func open(t *testing.T, entry kubeconfig.Cluster) *apiserver.Server {
	t.Helper()
	server, err := apiserver.NewServer(entry, apiserver.Network{})
	require.NoError(t, err)
	return server
}

func answer(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func TestWhoAmIAcceptsOnlyAnAuthenticatedCaller(t *testing.T) {
	review := func(user string) http.HandlerFunc {
		return answer(201, `{"kind": "SelfSubjectReview", "status": {"userInfo": {"username": "`+user+`", "groups": ["ops"]}}}`)
	}
	forbid := func(user string) http.HandlerFunc {
		return answer(403, `{"kind": "Status", "status": "Failure", "message": "forbidden: User \"`+user+`\" cannot create"}`)
	}
	old := func(api http.HandlerFunc) http.HandlerFunc {
		mux := http.NewServeMux()
		mux.Handle("GET /api", api)
		return mux.ServeHTTP
	}
	for name, c := range map[string]struct {
		server http.HandlerFunc
		user   apiserver.User
		err    string
	}{
		"a review":             {server: review("ann"), user: apiserver.User{Username: "ann", Groups: []string{"ops"}}},
		"known but forbidden":  {server: forbid("ann"), user: apiserver.User{Username: "ann"}},
		"a server before 1.28": {server: old(answer(200, `{"kind": "APIVersions"}`))},
		"anonymous review":     {server: review("system:anonymous"), err: "anonymous"},
		"anonymous forbidden":  {server: forbid("system:anonymous"), err: "anonymous"},
		"anonymous and old":    {server: old(forbid("system:anonymous")), err: "anonymous"},
		"unauthorized":         {server: answer(401, `{"kind": "Status"}`), err: "401 Unauthorized"},
		"starting up":          {server: answer(503, `{"kind": "Status", "message": "etcd is down"}`), err: "503: etcd is down"},
		"a web page":           {server: answer(200, `<html>`), err: "not as a Kubernetes API server"},
		"a firewall":           {server: answer(403, `User "x" is blocked`), err: "not as a Kubernetes API server"},
		"nothing there":        {server: http.NotFound, err: "404"},
		"a redirect":           {server: http.RedirectHandler("/elsewhere", http.StatusTemporaryRedirect).ServeHTTP, err: "307"},
	} {
		t.Run(name, func(t *testing.T) {
			server := open(t, apiServer(t, func(w http.ResponseWriter, r *http.Request) {
				assert.Equal(t, "Bearer t0ken", r.Header.Get("Authorization"))
				c.server(w, r)
			}))
			user, err := server.WhoAmI(t.Context(), apiserver.Credential{Token: "t0ken"})
			if c.err != "" {
				require.ErrorContains(t, err, c.err)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, c.user, user)
		})
	}
}

func TestGreetReadsTheVersionAndTheClock(t *testing.T) {
	server := open(t, apiServer(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat))
		answer(200, `{"gitVersion": "v1.34.3-eks-113cf36"}`)(w, r)
	}))
	greeting, err := server.Greet(t.Context(), apiserver.Credential{})
	require.NoError(t, err)
	assert.Equal(t, "v1.34.3-eks-113cf36", greeting.Version)
	assert.InDelta(t, 60, greeting.Ahead.Minutes(), 1)
}

// tunnel is an HTTP proxy that sends every CONNECT to target, if it has the password.
func tunnel(t *testing.T, target string) string {
	t.Helper()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("ann:hunter2")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		far, err := new(net.Dialer).DialContext(r.Context(), "tcp", strings.TrimPrefix(target, "https://"))
		if !assert.NoError(t, err) {
			return
		}
		defer far.Close()
		near, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer near.Close()
		_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String()
}

func TestTheEntrysProxyWinsOverTheEnvironments(t *testing.T) {
	entry := apiServer(t, answer(200, `{"gitVersion": "v1.34.3"}`))
	proxy := tunnel(t, entry.Server)
	// Only the proxy knows where this port leads.
	entry.Server, entry.TLSServerName = "https://127.0.0.1:1", "example.com"
	network := apiserver.Network{Proxy: http.ProxyURL(&url.URL{Scheme: "http", Host: proxy})}

	server, err := apiserver.NewServer(entry, network)
	require.NoError(t, err)
	_, err = server.Greet(t.Context(), apiserver.Credential{})
	var unreached *apiserver.ReachError
	require.ErrorAs(t, err, &unreached)
	assert.Equal(t, apiserver.AtProxy, unreached.Stage)
	require.ErrorContains(t, err, "407")

	entry.ProxyURL = "http://ann:hunter2@" + proxy
	server, err = apiserver.NewServer(entry, network)
	require.NoError(t, err)
	greeting, err := server.Greet(t.Context(), apiserver.Credential{})
	require.NoError(t, err)
	assert.Equal(t, "v1.34.3", greeting.Version)
}

func TestAFailureSaysHowFarItGot(t *testing.T) {
	t.Parallel()
	silent, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	wrongName := apiServer(t, answer(200, `{}`))
	wrongName.TLSServerName = "other.test"

	for name, c := range map[string]struct {
		entry   kubeconfig.Cluster
		stage   apiserver.Stage
		timeout bool
	}{
		"refused":       {kubeconfig.Cluster{Server: "https://127.0.0.1:1"}, apiserver.Connecting, false},
		"no proxy":      {kubeconfig.Cluster{Server: "https://127.0.0.1:1", ProxyURL: "socks5://127.0.0.1:1"}, apiserver.AtProxy, false},
		"another name":  {wrongName, apiserver.Handshaking, false},
		"no handshake":  {kubeconfig.Cluster{Server: "https://" + silent.Addr().String()}, apiserver.Handshaking, true},
		"no HTTP reply": {apiServer(t, hang), apiserver.AwaitingReply, true},
	} {
		limit := time.Minute
		if c.timeout {
			limit = 2 * time.Second
		}
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		_, err := open(t, c.entry).Greet(ctx, apiserver.Credential{})
		cancel()
		var unreached *apiserver.ReachError
		require.ErrorAs(t, err, &unreached, name)
		assert.Equal(t, c.stage, unreached.Stage, name)
		assert.Equal(t, c.timeout, unreached.Timeout(), name)
	}
}

func TestAnEntryThatKubectlCannotConnectWithIsNeverDialled(t *testing.T) {
	const server = "https://127.0.0.1:1"
	for want, entry := range map[string]kubeconfig.Cluster{
		"not a URL":                {Server: "https://ann:hunter2@127.0.0.1:port"},
		"no PEM certificate":       {Server: server, CertificateAuthorityData: "Q0E="},
		"insecure-skip-tls-verify": {Server: server, CertificateAuthorityData: "Q0E=", InsecureSkipTLSVerify: true},
	} {
		_, err := open(t, entry).Greet(t.Context(), apiserver.Credential{})
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestNoTokenTravelsOverPlainHTTP(t *testing.T) {
	plain := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer plain.Close()
	_, err := open(t, kubeconfig.Cluster{Server: plain.Listener.Addr().String()}).WhoAmI(t.Context(), apiserver.Credential{Token: "t0ken"})
	require.ErrorIs(t, err, apiserver.ErrUnauthorized)
}

func hang(_ http.ResponseWriter, r *http.Request) {
	<-r.Context().Done()
	panic(http.ErrAbortHandler) // Returning would send a 200, which a client that is closing can still read.
}
