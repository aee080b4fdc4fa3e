package stack_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// startProxy starts an HTTP proxy that reaches only some endpoints, and counts its tunnels.
func startProxy(t *testing.T, endpoints ...string) (address string, tunnels *atomic.Int32) {
	tunnels = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || !slices.Contains(endpoints, "https://"+r.Host) {
			http.Error(w, "only a tunnel to the test's own servers", http.StatusForbidden)
			return
		}
		upstream, err := net.Dial("tcp", r.Host)
		if !assert.NoError(t, err) {
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if !assert.NoError(t, err) {
			return
		}
		defer client.Close()
		tunnels.Add(1)
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(client, upstream) }()
		_, _ = io.Copy(upstream, client)
	}))
	t.Cleanup(server.Close)
	return server.URL, tunnels
}

// startDeadEnd starts a server that hangs up on every client, and returns its address. It stands for a mistyped endpoint.
func startDeadEnd(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			_ = client.Close()
		}
	}()
	return "https://" + listener.Addr().String()
}
