package awscall

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The retryer and the explainer are tested through a real client, in eksapi.

func TestARunStopsOnlyWhenNothingIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		run, stop := NewRun(t.Context())
		defer stop()
		slowly := func(result error) error {
			return run.Do(func(ctx context.Context) error {
				select {
				case <-ctx.Done():
					return ctx.Err()
				case <-time.After(Deadline - time.Second):
					return result
				}
			})
		}
		denied, busy := &smithy.GenericAPIError{Code: "AccessDenied"}, &smithy.GenericAPIError{Code: "Throttling"}
		for range 5 {
			require.ErrorIs(t, slowly(busy), busy)
			require.ErrorIs(t, slowly(denied), denied)
		}
		start, gaveUp := time.Now(), 0
		for range 500 {
			if errors.Is(slowly(busy), ErrGaveUp) {
				gaveUp++
			}
		}
		assert.Equal(t, 498, gaveUp)
		assert.Less(t, time.Since(start), time.Minute, "by the bubble's clock")
	})
}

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
