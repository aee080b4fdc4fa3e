package doctor

import (
	"errors"
	"io/fs"
	"os/exec"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kuberc"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// policy is what the user's kuberc makes of the exec block.
type policy struct {
	// objection is nil if the program may run.
	objection error
	// enforced is set if there is an objection, unless the kubectl on PATH is too old to know of it.
	enforced bool
}

func (e *exam) policy() policy {
	p, _ := e.seen.policy.get(func() (policy, error) {
		if e.source.fromResource { // Only kubectl reads a kuberc.
			return policy{}, nil
		}
		home, _ := kubefile.Home() // With no home, KUBERC can still name one.
		objection := kuberc.Check(home, e.block.Command)
		if objection == nil {
			return policy{}, nil
		}
		kubectl, err := e.machine.kubectl()
		return policy{objection, err != nil || kubectl.Major > 1 || kubectl.Minor >= kuberc.FirstMinor}, nil
	})
	return p
}

func (e *exam) checkCommand() Check {
	if e.block == nil {
		return found(Skip, noBlock)
	}
	path, err := exec.LookPath(e.block.Command)
	if err != nil {
		return e.missingProgram(err)
	}
	failure, failed := e.pluginFailure("command")
	switch policy := e.policy(); {
	case policy.enforced:
		return found(Fail, "%v", policy.objection).fix(problem.Hint(policy.objection))
	case failed:
		return e.programFault(path, failure)
	case policy.objection != nil:
		return found(Warn, "%v; the kubectl on PATH is older", policy.objection).fix(problem.Hint(policy.objection))
	case e.block.InteractiveMode == "Always":
		return found(Warn, "%s has interactiveMode Always, so Pulumi, CI and pipes cannot use it", path).
			fix("set the exec block's interactiveMode to IfAvailable")
	default:
		return found(OK, "%s", path)
	}
}

func (e *exam) programFault(path string, failure *apiserver.PluginError) Check {
	check := found(Fail, "%s", e.describeFailure(failure))
	switch said, hint := e.stderr(failure); {
	case failure.Fault == apiserver.TimedOut:
		return found(Fail, "%s gave no token within %s and was stopped; kubectl would wait for ever. %s", path, e.options.programTimeout(), said).
			fix("run it to see what it waits for, such as a prompt, a browser sign-in, or a network that is blocked:", e.blockCommand())
	case failure.Fault == apiserver.BadOutput && e.signing.known() && !e.signing.byEksauth() && !e.source.fromResource:
		return check.fix("stdout must hold one ExecCredential and nothing else, so silence any wrapper and ask for JSON:", e.repairCommand())
	case failure.Fault == apiserver.BadOutput:
		return check.fix("stdout must hold one valid ExecCredential and nothing else: send other text to stderr, and give the AWS CLI --output json")
	case hint != "":
		return check.fix(hint)
	default:
		return check.fix("run it to see the whole error:", e.blockCommand())
	}
}

func (e *exam) missingProgram(err error) Check {
	written := e.user.Value.Exec.Command
	switch {
	case errors.Is(err, fs.ErrPermission):
		return found(Fail, "%s is not executable", e.block.Command).fix("allow it to run:", e.paste(command("chmod +x").arg(e.block.Command)))
	case strings.ContainsAny(written, " \n") && len(e.block.Args) == 0:
		return found(Fail, "the exec block's command was not found: kubectl uses no shell, so it takes all of it for the program's name").
			fix("keep only the program in command, and move the other words to args")
	case strings.HasPrefix(written, "~") || strings.Contains(written, "$"):
		return found(Fail, "%q was not found: kubectl expands neither ~ nor variables", e.redact.Text(written)).
			fix("write the program's full path as the exec block's command")
	case written == authenticator.HeptioProgram && e.signing.known():
		return found(Fail, "%s is not on PATH: it was renamed aws-iam-authenticator", written).fix("use the new name:", e.repairCommand())
	}
	check := found(Fail, "%s does not exist", e.block.Command)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, exec.ErrDot) {
		check = found(Fail, "%s is not on PATH", written)
	}
	if e.block.InstallHint != "" {
		check.Detail += ". " + e.block.InstallHint
	}
	install := "install " + e.showLine(written) + " and put it on PATH"
	if e.signing.wrapped {
		return check.fix(install)
	}
	return check.fix(e.orSwitchToEksauth(install))
}
