package doctor

import (
	"errors"
	"os"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

const noBlock = "kubectl runs no exec block for this context"

// credential is what kubectl would present: the static one, or the exec block's.
func (e *exam) credential() (apiserver.Credential, error) {
	return e.seen.credential.get(func() (apiserver.Credential, error) {
		if e.block == nil {
			return e.static, e.userFault
		}
		if e.block.ProtocolFault() != nil || e.policy().enforced {
			return apiserver.Credential{}, errors.New("kubectl would not run this exec block")
		}
		ctx, done := e.machine.programTurn(e.ctx)
		defer done()
		credential, err := e.server.RunPlugin(ctx, *e.block, os.Environ())
		e.redact.Add(credential.Token)
		return credential, err
	})
}

// claims reads the token. It reports false if there is none, or it is not an EKS token.
func (e *exam) claims() (bearer.Claims, bool) {
	credential, _ := e.credential()
	claims, err := bearer.Read(credential.Token)
	return claims, err == nil
}

// pluginFailure returns the exec block's failure if it is for the check with this id to report.
func (e *exam) pluginFailure(id string) (*apiserver.PluginError, bool) {
	_, err := e.credential()
	failure, failed := errors.AsType[*apiserver.PluginError](err)
	return failure, failed && checkFor(failure) == id
}

// checkFor names the check that reports a plugin's failure.
func checkFor(failure *apiserver.PluginError) string {
	switch complaint := complaintOf(failure); {
	case failure.Fault == apiserver.WrongVersion:
		return "api-version"
	case complaint == noRegion:
		return "region"
	case complaint.aboutCredentials():
		return "credentials"
	default:
		return "command"
	}
}

// stderr returns what a plugin said as one redacted line, and apart from it the hint that eksauth ends an error with.
func (e *exam) stderr(failure *apiserver.PluginError) (said, hint string) {
	const mostCharacters = 600
	said = e.redact.Text(string(failure.Stderr))
	if i := strings.LastIndex(said, "\nhint: "); i >= 0 && strings.Contains(said[:i], "eksauth: ") {
		said, hint = said[:i], said[i+len("\nhint: "):]
	}
	return shorten(oneLine(said), mostCharacters), strings.TrimSpace(hint)
}

// describeFailure words a plugin's failure with what it said.
func (e *exam) describeFailure(failure *apiserver.PluginError) string {
	if said, _ := e.stderr(failure); said != "" {
		return failure.Error() + ": " + said
	}
	return failure.Error()
}
