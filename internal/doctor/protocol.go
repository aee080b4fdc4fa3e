package doctor

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func checkAPIVersion(p *probe.Probe) Check {
	if fault := p.User.Value.Exec.ProtocolFault(); fault != nil { // kubectl refuses even a block that it would never run.
		accepted := func(user kubeconfig.User) bool { return user.Exec.ProtocolFault() == nil }
		return found(Fail, "%v", fault).advise(fix.ByRepair(p, accepted, problem.Hint(fault)+", or let repair do that:", problem.Hint(fault)))
	}
	failure, failed := pluginFailure(p, "api-version")
	switch {
	case p.Block == nil:
		return found(Skip, noBlock)
	case !failed:
		return found(OK, "%s", p.Block.APIVersion)
	case failure.Answered == authenticator.ExecV1Beta1 || failure.Answered == authenticator.ExecV1:
		return found(Fail, "%v", failure).advise(fix.OrSwitchToEksauth(p, "upgrade the program, or set the exec block's apiVersion to "+failure.Answered))
	default:
		return found(Fail, "%v", failure).advise(fix.OrSwitchToEksauth(p, "upgrade the program"))
	}
}
