package awscall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// maxClockGap is how far a signature's time may be from AWS's before some services refuse it.
const maxClockGap = 5 * time.Minute

// ErrEmptyAnswer is for an answer of 200 that lacks what was asked for, as a proxy's may.
var ErrEmptyAnswer = errors.New("the answer is empty")

// Code returns AWS's code for a failure, or "" if the failure is not an answer from AWS.
func Code(err error) string {
	// The SDK makes up UnknownError for a page that names no code, such as a proxy's.
	if answer, ok := errors.AsType[smithy.APIError](err); ok && answer.ErrorCode() != "UnknownError" {
		return answer.ErrorCode()
	}
	return ""
}

// Refused reports whether AWS answered no, as opposed to being busy, failing or out of reach.
func Refused(err error) bool {
	return Code(err) != "" && !throttled(err) && status(err) < http.StatusInternalServerError
}

// BadCredentials reports whether AWS does not accept the keys that signed, whatever they were asking for.
func BadCredentials(err error) bool { return credentialsHint(Code(err)) != "" }

func credentialsHint(code string) string {
	switch code {
	case "ExpiredToken", "ExpiredTokenException":
		return "those credentials have ended; sign in again, or get new ones"
	case "InvalidClientTokenId", "UnrecognizedClientException":
		return "AWS does not know those keys; check that they are active, have their session token, and that the region is enabled for the account"
	case "SignatureDoesNotMatch", "InvalidSignatureException", "RequestExpired":
		return "check the secret key and this machine's clock, or sign in again"
	}
	return ""
}

// explained is an SDK error without its layers of operation names and request ids.
type explained struct {
	text  string
	cause error
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.cause }

// Explain turns the failure of a call into one line that starts with doing, and a hint. A fault that any call can
// meet has its own hint and a problem.Cause; the given hint is for the rest. An error that has a hint already is returned as it is.
func Explain(err error, doing, hint string) error {
	if err == nil || problem.Hint(err) != "" {
		return err
	}
	text, ownHint := describe(err)
	text, _, _ = strings.Cut(text, "\n")
	err = problem.WithHint(explained{doing + ": " + text, err}, "%s", cmp.Or(ownHint, hint))
	if cause := causeOf(err); cause != "" {
		return problem.WithCause(err, cause)
	}
	return err
}

// causeOf returns the causes that any call can meet. What another refusal means is for the caller to say.
func causeOf(err error) problem.Cause {
	_, isUnsent := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return ""
	case BadCredentials(err) && (ClockGap(serverTime(err)) != "" || problem.SaysClockIsWrong(err.Error())):
		return problem.ClockWrong
	case BadCredentials(err):
		return problem.BadCredentials
	case Refused(err):
		return ""
	case Code(err) != "", status(err) != 0, isUnsent, garbled(err), errors.Is(err, context.DeadlineExceeded), errors.Is(err, ErrEmptyAnswer):
		return problem.AWSUnavailable
	}
	return ""
}

// describe never quotes an answer that it cannot read, which may hold keys or a connector's activation code.
func describe(err error) (text, hint string) {
	const reach = "check the network, HTTPS_PROXY, AWS_CA_BUNDLE and any AWS_ENDPOINT_URL"
	unsent, isUnsent := errors.AsType[*url.Error](err)
	switch {
	case errors.Is(err, context.Canceled):
		return context.Canceled.Error(), "run it again"
	case Code(err) != "":
		return describeAnswer(err)
	case throttled(err):
		return "the answer is " + describeStatus(status(err)), busy
	case status(err) != 0 && status(err) != http.StatusOK:
		return "the answer is " + describeStatus(status(err)) + ", with no reason from AWS", reach
	case garbled(err):
		return "the answer was cut short or is not from AWS", reach
	case isUnsent && !unsent.Timeout():
		return unsent.Error(), reach
	case isUnsent || errors.Is(err, context.DeadlineExceeded):
		return "no answer in time", reach
	}
	return err.Error(), ""
}

const busy = "AWS is busy or failing; try again shortly"

func describeAnswer(err error) (text, hint string) {
	answer, _ := errors.AsType[smithy.APIError](err)
	code := answer.ErrorCode()
	text = code
	// The message about a bad signature quotes the request, session token included.
	if message, _, _ := strings.Cut(answer.ErrorMessage(), "\n"); message != "" && !strings.Contains(code, "Signature") {
		text += ": " + message
	}
	if status(err) != 0 {
		text += fmt.Sprintf(" (HTTP %d)", status(err))
	}
	switch gap := ClockGap(serverTime(err)); {
	case gap != "" && BadCredentials(err):
		return text + "; " + gap, "correct this machine's clock"
	case code == "RegionDisabledException":
		return text, "activate STS for this region in the account's IAM settings"
	case !Refused(err):
		return text, busy
	}
	return text, credentialsHint(code)
}

// ClockGap says how wrong this machine's clock is, given AWS's time just now. It is "" if that is too little to matter.
func ClockGap(atAWS time.Time) string {
	switch gap := time.Since(atAWS).Round(time.Second); {
	case atAWS.IsZero() || gap.Abs() < maxClockGap:
		return ""
	case gap > 0:
		return fmt.Sprintf("this machine's clock is %s ahead of AWS's", gap)
	default:
		return fmt.Sprintf("this machine's clock is %s behind AWS's", -gap)
	}
}

func serverTime(err error) time.Time {
	answer, ok := errors.AsType[*smithyhttp.ResponseError](err)
	if !ok || answer.Response == nil || answer.Response.Response == nil {
		return time.Time{}
	}
	at, _ := http.ParseTime(answer.Response.Header.Get("Date")) // With no date there is no gap to report.
	return at
}

// status returns the HTTP status of the answer, or 0 if there was none.
func status(err error) int {
	var answer interface{ HTTPStatusCode() int }
	if errors.As(err, &answer) {
		return answer.HTTPStatusCode()
	}
	return 0
}

func describeStatus(code int) string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", code, http.StatusText(code)))
}
