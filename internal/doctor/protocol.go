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
		check := found(Fail, "%v", fault)
		if !kubeconfig.SignsForEKS(p.User.Value) {
			return check.fix(problem.Hint(fault))
		}
		return check.fix(problem.Hint(fault)+", or try:", fix.RepairCommand(p))
	}
	failure, failed := pluginFailure(p, "api-version")
	switch {
	case p.Block == nil:
		return found(Skip, noBlock)
	case !failed:
		return found(OK, "%s", p.Block.APIVersion)
	case failure.Answered == authenticator.ExecV1Beta1 || failure.Answered == authenticator.ExecV1:
		return found(Fail, "%v", failure).fix(fix.OrSwitchToEksauth(p, "upgrade the program, or set the exec block's apiVersion to "+failure.Answered))
	default:
		return found(Fail, "%v", failure).fix(fix.OrSwitchToEksauth(p, "upgrade the program"))
	}
}
