package ekstoken

import (
	"net/http"
	"strings"
)

type transport struct {
	source *Source
	next   http.RoundTripper
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if wasRedirectedAway(request) {
		return t.next.RoundTrip(request)
	}
	tok, err := t.source.token(request.Context())
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close() // A RoundTripper must close it, even when it fails.
		}
		return nil, err
	}
	request = request.Clone(request.Context())
	if request.Header == nil {
		request.Header = http.Header{}
	}
	request.Header.Set("Authorization", "Bearer "+tok.Value)
	response, err := t.next.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusUnauthorized {
		t.source.current.CompareAndSwap(tok, nil) // The keys that signed it may have been replaced.
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the transport below, to close its connections or read its TLS settings.
func (t *transport) WrappedRoundTripper() http.RoundTripper { return t.next }

// wasRedirectedAway reports whether a request follows a redirect from another server than the one that it is for.
func wasRedirectedAway(request *http.Request) bool {
	first := request
	for first.Response != nil && first.Response.Request != nil {
		first = first.Response.Request
	}
	return first.URL.Scheme != request.URL.Scheme || !strings.EqualFold(first.URL.Host, request.URL.Host)
}
