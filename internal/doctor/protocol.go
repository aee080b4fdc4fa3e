package doctor

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func (e *exam) checkAPIVersion() Check {
	if fault := e.user.Value.Exec.ProtocolFault(); fault != nil { // kubectl refuses even a block that it would never run.
		check := found(Fail, "%v", fault)
		if !kubeconfig.SignsForEKS(e.user.Value) {
			return check.fix(problem.Hint(fault))
		}
		return check.fix(problem.Hint(fault)+", or try:", e.repairCommand())
	}
	failure, failed := e.pluginFailure("api-version")
	switch {
	case e.block == nil:
		return found(Skip, noBlock)
	case !failed:
		return found(OK, "%s", e.block.APIVersion)
	case failure.Answered == authenticator.ExecV1Beta1 || failure.Answered == authenticator.ExecV1:
		return found(Fail, "%v", failure).fix(e.orSwitchToEksauth("upgrade the program, or set the exec block's apiVersion to " + failure.Answered))
	default:
		return found(Fail, "%v", failure).fix(e.orSwitchToEksauth("upgrade the program"))
	}
}
