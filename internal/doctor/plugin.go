package doctor

import (
	"errors"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const noBlock = "kubectl runs no exec block for this context"

// pluginFailure returns the exec block's failure if it is for the check with this id to report.
func pluginFailure(p *probe.Probe, id string) (*apiserver.PluginError, bool) {
	_, err := p.Credential()
	failure, failed := errors.AsType[*apiserver.PluginError](err)
	return failure, failed && checkFor(p, failure) == id
}

// checkFor names the check that reports a plugin's failure.
func checkFor(p *probe.Probe, failure *apiserver.PluginError) string {
	switch cause := probe.CauseOf(failure); {
	case failure.Fault == apiserver.WrongVersion:
		return "api-version"
	case failure.Fault == apiserver.TimedOut && p.StalledByAWS() != nil:
		return "credentials"
	case cause == problem.NoRegion:
		return "region"
	case cause == "" || cause == problem.WrongUsage:
		return "command"
	default:
		return "credentials"
	}
}
