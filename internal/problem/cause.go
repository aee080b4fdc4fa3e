package problem

import (
	"errors"
	"slices"
	"strings"
)

// Cause is the kind of a failure to get a token. Code decides by it, so that the wording of an error is free to change.
//
// A Cause's text passes from one release's CLI to another's doctor, so it never changes.
type Cause string

// The causes. The zero value means that the cause is not known.
const (
	// WrongUsage is a command line that the token program does not take.
	WrongUsage Cause = "wrong-usage"
	// NoRegion means that nothing names the region to sign for.
	NoRegion Cause = "no-region"
	// ClockWrong means that AWS refused a signature because this machine's clock is wrong.
	ClockWrong Cause = "clock-wrong"
	// RoleDenied means that the credentials are good, but may not assume the role.
	RoleDenied Cause = "role-denied"
	// SSORoleRefused means that the SSO login is good, but its portal will not give it the role. The role is not
	// assigned, or its account is closed.
	SSORoleRefused Cause = "sso-role-refused"
	// AWSUnavailable means that AWS was busy, failing or out of reach. Trying again can help.
	AWSUnavailable Cause = "aws-unavailable"
	// NoCredentials means that no source of credentials is set up, or that the named profile does not exist.
	NoCredentials Cause = "no-credentials"
	// NeedsMFA means that a person has to type a code, and there is no terminal to ask on.
	NeedsMFA Cause = "needs-mfa"
	// ConsoleLoginEnded means that a person has to run `aws login` again.
	ConsoleLoginEnded Cause = "console-login-ended"
	// SSOLoginEnded means that a person has to run `eksauth login` again.
	SSOLoginEnded Cause = "sso-login-ended"
	// BadCredentials is any other fault in the credentials, or in the settings that lead to them.
	BadCredentials Cause = "bad-credentials"
)

const (
	// CauseVariable is set by doctor, checkSignIn and waitUntilReady when they run an exec block. It asks our CLI to
	// end its report of a failure with a line that holds CausePrefix and the Cause. It also says that no person is
	// watching, so the CLI neither prompts nor opens a browser.
	CauseVariable = "EKSAUTH_REPORT_CAUSE"
	// CausePrefix starts that line.
	CausePrefix = "eksauth-cause: "
)

type caused struct {
	error
	cause Cause
}

func (c caused) Unwrap() error { return c.error }

// WithCause gives err a cause, unless it has one: the code nearest to a failure knows best.
func WithCause(err error, cause Cause) error {
	if err == nil || CauseOf(err) != "" {
		return err
	}
	return caused{err, cause}
}

// CauseOf returns the cause in err's chain, or "".
func CauseOf(err error) Cause {
	found, _ := errors.AsType[caused](err)
	return found.cause
}

// SaysClockIsWrong reports whether a text holds the words with which AWS refuses a signature for its date. The error
// code alone does not tell, since it is often the same as for a wrong key.
func SaysClockIsWrong(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc([]string{"signature expired", "not yet current", "requestexpired"}, func(phrase string) bool {
		return strings.Contains(text, phrase)
	})
}
