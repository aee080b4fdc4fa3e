package eksapi

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Errors from EKS match these with errors.Is.
var (
	// ErrNotFound means that the account has no such cluster in the region.
	ErrNotFound = errors.New("not found")
	// ErrDenied means that the credentials are good but IAM does not allow the call.
	ErrDenied = errors.New("access denied")
	// ErrBadCredentials means that AWS does not accept the credentials at all.
	ErrBadCredentials = errors.New("AWS refused the credentials")

	errIncomplete = errors.New("the reply was cut short or malformed")
)

// call runs one EKS operation, retrying passing faults until the deadline. The operation must hand
// its option to the SDK: it carries the credentials.
func (e *EKS) call(ctx context.Context, action, name string, try func(context.Context, func(*eks.Options)) error) error {
	if e.config.Region == "" {
		return problem.New("no AWS region is set for eks:"+action, "give the cluster's region")
	}
	if e.config.Credentials == nil {
		return problem.New("no AWS credentials for eks:"+action, "set a profile or export keys")
	}
	// Credentials come first and outside the deadline: getting them may wait for an MFA code, and
	// their errors are not EKS's to explain.
	keys, err := e.config.Credentials.Retrieve(ctx)
	if err != nil {
		return err
	}
	as := func(o *eks.Options) { o.Credentials = credentials.StaticCredentialsProvider{Value: keys} }

	limited, cancel := context.WithTimeout(ctx, e.Deadline)
	defer cancel()
	var last error
	for backoff := (Backoff{First: 200 * time.Millisecond, Most: 4 * time.Second}); ; {
		attempt, done := context.WithTimeout(limited, e.Attempt)
		err := try(attempt, as)
		timedOut := attempt.Err() != nil
		done()
		switch {
		case err == nil:
			return nil
		case !timedOut && !passing(err):
			return e.explain(action, name, err)
		case !timedOut:
			last = err
		case last == nil || limited.Err() == nil:
			// A try that only the overall deadline cut off says less than the fault before it.
			last = errors.New("no answer in time")
		}
		if backoff.Sleep(limited) != nil {
			break
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return fmt.Errorf("eks:%s: %w", action, ctx.Err())
	}
	return problem.WithHint(fmt.Errorf("eks:%s in %s kept failing: %s", action, e.config.Region, brief(last)),
		"try again, and check the network, any proxy and AWS_ENDPOINT_URL")
}

// passing reports whether another try may succeed.
func passing(err error) bool {
	if _, ok := errors.AsType[*smithy.DeserializationError](err); ok || errors.Is(err, errIncomplete) {
		status := httpStatus(err)
		return status < 400 || status >= 500 || status == http.StatusTooManyRequests
	}
	return httpStatus(err) == http.StatusTooManyRequests ||
		retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err) == aws.TrueTernary
}

func httpStatus(err error) int {
	if reply, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && reply.Response != nil && reply.Response.Response != nil {
		return reply.HTTPStatusCode()
	}
	return 0
}

// explain words a fault that no retry will mend.
func (e *EKS) explain(action, name string, err error) error {
	var code string
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		code = api.ErrorCode()
	}
	switch code {
	case "ResourceNotFoundException":
		return problem.WithHint(fmt.Errorf("cluster %q was %w in %s", name, ErrNotFound, e.config.Region),
			"check the name (case matters), the region, and that the credentials are for the cluster's account")
	case "AccessDeniedException", "AccessDenied":
		return problem.WithHint(fmt.Errorf("%w for eks:%s in %s: %s", ErrDenied, action, e.config.Region, brief(err)),
			"allow eks:%s in that identity's IAM policy, or use another profile or role", action)
	case "UnrecognizedClientException", "InvalidClientTokenId", "InvalidSignatureException",
		"SignatureDoesNotMatch", "ExpiredToken", "ExpiredTokenException":
		// The message is left out: for a bad signature it quotes the request, session token included.
		return problem.WithHint(fmt.Errorf("%w for eks:%s in %s (%s)", ErrBadCredentials, action, e.config.Region, code),
			"sign in again or renew the keys, and check this machine's clock")
	}
	return problem.WithHint(fmt.Errorf("eks:%s in %s failed: %s", action, e.config.Region, brief(err)),
		"check the region, the network, any proxy and AWS_ENDPOINT_URL")
}

// brief strips the SDK's wrapping from err. It never quotes a reply that failed to parse, which
// can hold a connector's activation code.
func brief(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return api.ErrorCode() + ": " + api.ErrorMessage()
	}
	if _, ok := errors.AsType[*smithy.DeserializationError](err); ok {
		return fmt.Sprintf("%v (HTTP %d)", errIncomplete, httpStatus(err))
	}
	if send, ok := errors.AsType[*smithyhttp.RequestSendError](err); ok {
		return send.Err.Error()
	}
	return err.Error()
}

// pages gathers every page of a listing, each with retries of its own.
func pages[T any](ctx context.Context, e *EKS, action, name string,
	page func(context.Context, *string, func(*eks.Options)) ([]T, *string, error),
) ([]T, error) {
	var all []T
	var next *string
	for seen := map[string]bool{}; ; {
		err := e.call(ctx, action, name, func(ctx context.Context, as func(*eks.Options)) error {
			items, after, err := page(ctx, next, as)
			if err == nil {
				all, next = append(all, items...), after
			}
			return err
		})
		switch token := aws.ToString(next); {
		case err != nil:
			return nil, err
		case token == "":
			return all, nil
		case seen[token]:
			return nil, problem.New("eks:"+action+" gave the same page twice", "try again, and check any proxy and AWS_ENDPOINT_URL")
		default:
			seen[token] = true
		}
	}
}

// Backoff spaces out retries: each pause is about twice the last, from First up to Most.
type Backoff struct {
	First, Most time.Duration

	last time.Duration
}

// Sleep pauses, or returns ctx's error as soon as it ends.
func (b *Backoff) Sleep(ctx context.Context) error {
	b.last = min(max(2*b.last, b.First), b.Most)
	// Jitter keeps callers that were throttled together from coming back together.
	timer := time.NewTimer(b.last/2 + rand.N(b.last/2+1))
	defer timer.Stop()
	select {
	case <-ctx.Done():
	case <-timer.C:
	}
	return ctx.Err()
}
