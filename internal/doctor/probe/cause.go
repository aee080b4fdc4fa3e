package probe

import (
	"errors"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// CauseOf says why a token program gave up, given the error of Probe.Credential. It is "" if that is not known.
//
// eksauth states its cause. The AWS CLI and aws-iam-authenticator do not, and their exit codes say nothing, so
// they are judged by their words.
func CauseOf(err error) problem.Cause {
	failure, failed := errors.AsType[*apiserver.PluginError](err)
	if !failed || failure.Fault != apiserver.Exited {
		return ""
	}
	if _, cause, stated := cutCause(string(failure.Stderr)); stated {
		return cause
	}
	return causeInWords(string(failure.Stderr))
}

// cutCause takes the lines that state a cause out of a program's stderr, and returns the last one's cause.
func cutCause(stderr string) (rest string, cause problem.Cause, stated bool) {
	var others strings.Builder
	for line := range strings.Lines(stderr) {
		if text, ok := strings.CutPrefix(line, strings.TrimSpace(problem.CausePrefix)); ok {
			cause, stated = problem.Cause(strings.TrimSpace(text)), true
		} else {
			others.WriteString(line)
		}
	}
	return others.String(), cause, stated
}

// causeInWords takes the first case that fits, since a message about one cause can mention another.
func causeInWords(stderr string) problem.Cause {
	said := strings.ReplaceAll(strings.ToLower(stderr), "execcredential", "")
	says := func(phrases ...string) bool { return containsAny(said, phrases...) }
	switch {
	case says("usage:", "unknown flag", "unknown command", "unknown option"):
		return problem.WrongUsage
	case says("specify a region", "missing region", "missingregion", "noregion", "sts..amazonaws"):
		return problem.NoRegion
	case problem.SaysClockIsWrong(said):
		return problem.ClockWrong
	case says("not authorized to perform", "accessdenied") && says("assumerole", "assume role"):
		return problem.RoleDenied
	case says("unable to locate credentials", "nocredentialproviders", "no ec2 imds role found"),
		says("profile") && says("could not be found", "failed to get shared config profile"):
		return problem.NoCredentials
	case says("could not connect to", "dial tcp", "proxyconnect", "throttl", "toomanyrequests"):
		return problem.AWSUnavailable
	case says("mfa code", "mfa token", "assumeroletokenprovider"):
		return problem.NeedsMFA
	case says("sso session", "sso token", "from sso") &&
		says("expired", "is invalid", "does not exist", "no such file"):
		return problem.SSOLoginEnded
	case says("aws login"):
		return problem.ConsoleLoginEnded
	case says("credential", "profile", "assumerole", "assume role", "accessdenied", "security token", "token has expired",
		"expiredtoken", " sso", "mfa", "access key", "signature"):
		return problem.BadCredentials
	}
	return ""
}
