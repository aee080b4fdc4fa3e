package awscall

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The retryer and the explainer are tested through a real client, in eksapi.

func TestAProxysRefusalGivesItsStatus(t *testing.T) {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	defer proxy.Close()
	address, err := url.Parse(proxy.URL)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://127.0.0.1:1/", nil)
	require.NoError(t, err)
	_, err = HTTPClient(func(transport *http.Transport) { transport.Proxy = http.ProxyURL(address) }).Do(request) //nolint:bodyclose // It fails.
	assert.ErrorContains(t, Explain(err, "calling", ""), "the proxy answered HTTP 403 Forbidden")
}
