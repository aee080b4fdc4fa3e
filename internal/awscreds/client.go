package awscreds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	attemptTimeout = 8 * time.Second
	// callTimeout covers every attempt at one call.
	callTimeout = 20 * time.Second
	maxAttempts = 6
	firstPause  = 100 * time.Millisecond
)

// clientConfig returns the SDK's configuration, with no credentials. Only a call needs it, and it can cost
// milliseconds (a CA bundle is parsed), so signing with keys at hand never loads it.
func (s *settings) clientConfig(ctx context.Context) (aws.Config, error) {
	attempts := cmp.Or(s.env.RetryMaxAttempts, s.profile.RetryMaxAttempts, maxAttempts)
	cfg, err := s.files.LoadConfig(ctx,
		config.WithSharedConfigProfile(s.profile.Profile),
		config.WithRegion(s.region),
		config.WithCredentialsProvider(aws.AnonymousCredentials{}),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(attemptTimeout)),
		config.WithRetryer(func() aws.Retryer { return newRetryer(attempts) }),
		config.WithLogger(logging.Nop{}),
	)
	if err != nil {
		return aws.Config{}, problem.WithHint(fmt.Errorf("loading the AWS settings: %w", err),
			"check the AWS_ variables in the environment, and %s", s.files.Config.Path)
	}
	awscall.Configure(&cfg, cmp.Or(s.env.RetryMaxAttempts, s.profile.RetryMaxAttempts))
	return cfg, nil
}

// newRetryer tries more often and sooner than the SDK's default, since a person is waiting on kubectl.
func newRetryer(attempts int) aws.Retryer {
	return retry.NewStandard(func(o *retry.StandardOptions) {
		o.MaxAttempts = attempts
		o.RateLimiter = ratelimit.None
		o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
			pause := firstPause << min(attempt-1, 5)
			return pause/2 + rand.N(pause), nil
		})
		o.Retryables = append(o.Retryables, retry.IsErrorRetryableFunc(func(err error) aws.Ternary {
			if _, broken := errors.AsType[*smithy.DeserializationError](err); broken || errors.Is(err, io.ErrUnexpectedEOF) {
				return aws.TrueTernary
			}
			return aws.UnknownTernary
		}))
	})
}

// call runs one exchange with AWS, within callTimeout.
func call[T any](ctx context.Context, s *settings, exchange func(context.Context, aws.Config) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	cfg, err := s.clientConfig(ctx)
	if err != nil {
		var none T
		return none, err
	}
	return exchange(ctx, cfg)
}

// errorCode returns AWS's code for a refusal, or "" if err is not one.
func errorCode(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return ""
}

// briefError is an SDK error without its layers of operation names and request ids.
type briefError struct {
	text  string
	cause error
}

func (e briefError) Error() string { return e.text }
func (e briefError) Unwrap() error { return e.cause }

// explain turns the failure of a call into one line and a hint. A fault that any call can meet has a hint of its
// own; otherwise the given one is used.
func explain(err error, doing, hint string) error {
	if problem.Hint(err) != "" {
		return err
	}
	const reach = "check the network, HTTPS_PROXY, AWS_CA_BUNDLE and any AWS_ENDPOINT_URL"
	text := err.Error()
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		text = refusal.ErrorCode() + ": " + refusal.ErrorMessage()
		hint = cmp.Or(refusalHint(refusal), hint)
	} else if failure, ok := errors.AsType[*url.Error](err); ok {
		text, hint = failure.Error(), reach
	} else if errors.Is(err, context.DeadlineExceeded) {
		text, hint = "no answer in time", reach
	} else if _, ok := errors.AsType[*smithy.DeserializationError](err); ok {
		text, hint = "the answer was cut short or is not from AWS", reach
	}
	// After its first line, a signature error quotes the request, session token included.
	text, _, _ = strings.Cut(text, "\n")
	return problem.WithHint(briefError{doing + ": " + text, err}, "%s", hint)
}

func refusalHint(refusal smithy.APIError) string {
	switch refusal.ErrorCode() {
	case "ExpiredToken":
		return "those credentials have ended; get new ones"
	case "InvalidClientTokenId":
		return "AWS does not know those keys; check that they are active, have their session token, and that the region is enabled for the account"
	case "SignatureDoesNotMatch":
		return "check the secret key and this machine's clock"
	case "RegionDisabledException":
		return "activate STS for this region in the account's IAM settings"
	case "Throttling", "TooManyRequestsException", "InternalFailure", "ServiceUnavailable":
		return "AWS is busy or failing; try again shortly"
	}
	return ""
}
