package doctor

import (
	"errors"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

// complaint is why a token program gave up. Its exit code says nothing, so this goes by the words that the AWS CLI,
// the AWS SDKs and eksauth print.
type complaint int

const (
	unrecognised complaint = iota
	wrongUsage
	noRegion

	// The rest are about credentials.
	clockWrong
	roleDenied
	awsUnavailable
	noCredentials
	needsMFA
	consoleLoginEnded
	ssoLoginEnded
	badCredentials
)

// complaintOf reads the error of a run of the exec block. The first case that fits wins, since a message about one
// cause can mention another.
func complaintOf(err error) complaint {
	failure, failed := errors.AsType[*apiserver.PluginError](err)
	if !failed || failure.Fault != apiserver.Exited {
		return unrecognised
	}
	said := strings.ReplaceAll(strings.ToLower(string(failure.Stderr)), "execcredential", "")
	says := func(phrases ...string) bool { return containsAny(said, phrases...) }
	switch {
	case says("usage:", "unknown flag", "unknown command", "unknown option"):
		return wrongUsage
	case says("specify a region", "missing region", "missingregion", "no region", "no aws region", "noregion", "sts..amazonaws"):
		return noRegion
	case !says("credential", "profile", "assumerole", "assume role", "accessdenied", "security token", "token has expired",
		"expiredtoken", " sso", "mfa", "access key", "signature", "aws login"):
		return unrecognised
	case says("signature expired", "not yet current"):
		return clockWrong
	case says("not authorized to perform", "accessdenied") && says("assumerole", "assume role"):
		return roleDenied
	case says("no aws credentials found", "unable to locate credentials", "nocredentialproviders", "no ec2 imds role found"),
		says("profile") && says("could not be found", "failed to get shared config profile", "there is no aws profile"):
		return noCredentials
	case says("could not connect to", "dial tcp", "proxyconnect", "no answer in time", "throttl", "toomanyrequests"):
		return awsUnavailable
	case says("mfa code", "mfa token", "assumeroletokenprovider"):
		return needsMFA
	case says("sso session", "sso token", "from sso", "sso login", "to sso") &&
		says("expired", "is invalid", "does not exist", "no such file", "there is no", "not logged in", "is damaged"):
		return ssoLoginEnded
	case says("aws login"):
		return consoleLoginEnded
	}
	return badCredentials
}

func (c complaint) aboutCredentials() bool { return c >= clockWrong }
