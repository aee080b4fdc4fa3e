package renew

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/terminal"
)

const (
	// answerPatience is how long the answer to a renewal is awaited once it was sent.
	answerPatience = LongestWait - 5*time.Second
	// LongestWait is the most that a program needs, from the start of a renewal, to get its answer and store it.
	LongestWait    = child.TimeToFinish
	maxAnswerBytes = 1 << 20
)

// Config returns cfg for the call that renews a login. Cancellation and deadlines stop that call while it connects,
// and between attempts. They do not stop a request that AWS may have received.
func Config(cfg aws.Config) aws.Config {
	cfg.HTTPClient = finishingClient{awscall.Transport(cfg.HTTPClient)}
	return cfg
}

type finishingClient struct{ transport http.RoundTripper }

func (c finishingClient) Do(request *http.Request) (*http.Response, error) {
	answer, err := c.exchange(request)
	if err != nil { // As http.Client words it, which the retryer and awscall go by.
		return nil, &url.Error{Op: "Post", URL: request.URL.String(), Err: err}
	}
	return answer, nil
}

func (c finishingClient) exchange(request *http.Request) (*http.Response, error) {
	caller := request.Context()
	if caller.Err() != nil {
		return nil, caller.Err()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(caller), answerPatience)
	defer cancel()
	// Whichever comes first decides: the caller gives up, or there is a connection to send on.
	var first sync.Once
	defer context.AfterFunc(caller, func() { first.Do(cancel) })()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { first.Do(warnOurCaller) }})

	request = request.WithContext(ctx)
	request.Close = true // No later call uses this transport.
	answer, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, cmp.Or(caller.Err(), err)
	}
	defer answer.Body.Close()
	var body []byte
	if answer.StatusCode != http.StatusSwitchingProtocols { // No deadline would end a read of that one.
		body, err = io.ReadAll(io.LimitReader(answer.Body, maxAnswerBytes))
	}
	answer.Body = io.NopCloser(bytes.NewReader(body))
	return answer, err
}

// warnOurCaller keeps doctor or the provider, if one of them runs this process, from ending it before the answer is stored.
func warnOurCaller() {
	if os.Getenv(problem.CauseVariable) != "" && !terminal.Mixed(os.Stdout, os.Stderr) {
		child.AskToFinish(os.Stderr)
	}
}
