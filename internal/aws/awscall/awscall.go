// Package awscall is how every call to AWS is made: one retryer under one deadline, and one wording for a failure.
// Each makes many calls, at a pace that they share.
package awscall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
)

const (
	// Deadline covers one call with all its attempts.
	Deadline       = 20 * time.Second
	attemptTimeout = 6 * time.Second
	// usualAttempts is for any fault but throttling, which passes by itself and so is retried until the deadline.
	usualAttempts = 6
	firstPause    = 100 * time.Millisecond
)

// Configure puts the retryer and the deadline on cfg. attempts is the user's limit (AWS_MAX_ATTEMPTS), or 0.
func Configure(cfg *aws.Config, attempts int) {
	cfg.Retryer = func() aws.Retryer { return newRetryer(attempts) }
	cfg.APIOptions = append(cfg.APIOptions, addDeadline)
}

// HTTPClient returns a client that bounds each attempt. The SDK's clients share its connections.
func HTTPClient(options ...func(*http.Transport)) aws.HTTPClient {
	client := awshttp.NewBuildableClient().WithTimeout(attemptTimeout).WithTransportOptions(reportProxyStatus, keepConnections)
	return boundedClient{client.WithTransportOptions(options...)}
}

// Transport returns the route of a client from HTTPClient, with its proxy and its CAs. Unlike the client it follows
// no redirect and has no time limit, so the caller sets one.
func Transport(client aws.HTTPClient) http.RoundTripper {
	if bounded, ok := client.(boundedClient); ok {
		return bounded.GetTransport()
	}
	return roundTripper(client.Do)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (do roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return do(request) }

type boundedClient struct{ *awshttp.BuildableClient }

// Do drops the body of a 101 answer. That is the bare connection, and no deadline would end a read of it.
func (c boundedClient) Do(request *http.Request) (*http.Response, error) {
	answer, err := c.BuildableClient.Do(request)
	if err == nil && answer.StatusCode == http.StatusSwitchingProtocols {
		_ = answer.Body.Close()
		answer.Body = http.NoBody
	}
	return answer, err
}

// keepConnections saves a TLS handshake for each of many calls that run side by side.
func keepConnections(transport *http.Transport) { transport.MaxIdleConnsPerHost = concurrentCalls }

// reportProxyStatus keeps the status of a proxy's refusal, of which net/http would give the words alone.
func reportProxyStatus(transport *http.Transport) {
	transport.OnProxyConnectResponse = func(_ context.Context, _ *url.URL, _ *http.Request, answer *http.Response) error {
		if answer.StatusCode != http.StatusOK {
			return fmt.Errorf("the proxy answered %s", describeStatus(answer.StatusCode))
		}
		return nil
	}
}

// newRetryer tries sooner and more often than the SDK's default, since a person is waiting on kubectl.
func newRetryer(attempts int) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		if o.MaxAttempts = attempts; attempts <= 0 {
			o.MaxAttempts = int(Deadline / firstPause)
		}
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, err error) (time.Duration, error) {
			if attempts <= 0 && attempt >= usualAttempts && !throttled(err) {
				return 0, err
			}
			// Jitter keeps callers that were throttled together from coming back together.
			pause := firstPause << min(max(attempt-1, 0), 5)
			return pause/2 + rand.N(pause), nil
		})
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if throttled(err) || garbled(err) && status(err) < http.StatusBadRequest {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	})
}

func throttled(err error) bool {
	return status(err) == http.StatusTooManyRequests || retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool()
}

func garbled(err error) bool {
	_, unreadable := errors.AsType[*smithy.DeserializationError](err)
	return unreadable || errors.Is(err, io.ErrUnexpectedEOF)
}

// addDeadline bounds one call, and paces its attempts. When time runs out it reports the last fault, which says more
// than the deadline does.
func addDeadline(stack *middleware.Stack) error {
	type (
		input  = middleware.FinalizeInput
		output = middleware.FinalizeOutput
	)
	var lastFault error
	attempts := 0
	wholeCall := func(ctx context.Context, in input, next middleware.FinalizeHandler) (output, middleware.Metadata, error) {
		ctx, cancel := context.WithTimeout(ctx, Deadline)
		defer cancel()
		out, metadata, err := next.HandleFinalize(ctx, in)
		if err != nil && lastFault != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("%w (%w)", lastFault, ctx.Err())
		}
		return out, metadata, err
	}
	eachAttempt := func(ctx context.Context, in input, next middleware.FinalizeHandler) (output, middleware.Metadata, error) {
		pace := paceOf(ctx)
		if err := pace.wait(ctx); err != nil {
			return output{}, middleware.Metadata{}, err
		}
		out, metadata, err := next.HandleFinalize(ctx, in)
		if attempts++; ctx.Err() == nil {
			lastFault = err
			pace.learn(err, attempts == 1)
		}
		return out, metadata, err
	}
	return errors.Join(
		stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Deadline", wholeCall), "Retry", middleware.Before),
		stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("Attempt", eachAttempt), "Retry", middleware.After),
	)
}
