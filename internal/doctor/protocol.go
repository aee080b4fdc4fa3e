package doctor

import (
	"errors"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/token"
)

// protocolFault finds what makes kubectl refuse the exec block, even one that it would never run.
func (e *exam) protocolFault() (Check, bool) {
	block := e.user.Value.Exec
	if block == nil {
		return Check{}, false
	}
	mend := func(check Check, byHand string) (Check, bool) {
		if _, err := authenticator.ParseExec(*block); errors.Is(err, authenticator.ErrNotEKS) {
			return check.fix(byHand), true
		}
		return check.fix(byHand+":", e.repairCommand()), true
	}
	const useBeta = "set the exec block's apiVersion to " + token.ExecV1Beta1
	switch version, mode := block.APIVersion, block.InteractiveMode; {
	case version == token.ExecV1Alpha1:
		return mend(found(Fail, "the exec block asks for %s, which kubectl dropped in 1.24", version), useBeta)
	case version != token.ExecV1Beta1 && version != token.ExecV1:
		return mend(found(Fail, "the exec block's apiVersion %q is not one that kubectl knows", version), useBeta)
	case version == token.ExecV1 && mode == "":
		return mend(found(Fail, "the exec block asks for %s, which needs an interactiveMode", version), "add interactiveMode: IfAvailable")
	case mode != "" && !slices.Contains(authenticator.InteractiveModes(), mode):
		return found(Fail, "the exec block's interactiveMode %q is not one that kubectl knows", mode).fix("use IfAvailable, Never or Always"), true
	default:
		return Check{}, false
	}
}

func (e *exam) checkAPIVersion() Check {
	if check, refused := e.protocolFault(); refused {
		return check
	}
	failure, failed := e.pluginFailure("api-version")
	switch {
	case e.block == nil:
		return found(Skip, noBlock)
	case !failed:
		return found(OK, "%s", e.block.APIVersion)
	case failure.Answered == token.ExecV1Beta1 || failure.Answered == token.ExecV1:
		return found(Fail, "%v", failure).fix(e.orSwitchToEksauth("upgrade the program, or set the exec block's apiVersion to " + failure.Answered))
	default:
		return found(Fail, "%v", failure).fix(e.orSwitchToEksauth("upgrade the program"))
	}
}
