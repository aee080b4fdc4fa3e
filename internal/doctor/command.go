package doctor

import (
	"errors"
	"io/fs"
	"os/exec"
	"runtime"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func checkCommand(p *probe.Probe) Check {
	if p.Block == nil {
		return found(Skip, noBlock)
	}
	path, err := exec.LookPath(p.Block.Command)
	if err != nil {
		return missingProgram(p, err)
	}
	failure, failed := pluginFailure(p, "command")
	switch policy := p.Kuberc(); {
	case policy.Enforced:
		return found(Fail, "%v", policy.Objection).fix(problem.Hint(policy.Objection))
	case failed:
		return programFault(p, path, failure)
	case policy.Objection != nil:
		return found(Warn, "%v; the kubectl on PATH is older", policy.Objection).fix(problem.Hint(policy.Objection))
	case p.Block.InteractiveMode == "Always":
		return found(Warn, "%s has interactiveMode Always, so Pulumi, CI and pipes cannot use it", path).
			fix("set the exec block's interactiveMode to IfAvailable")
	default:
		return found(OK, "%s", path)
	}
}

func programFault(p *probe.Probe, path string, failure *apiserver.PluginError) Check {
	check := found(Fail, "%s", p.DescribeFailure(failure))
	switch said, hint := p.Stderr(failure); {
	case failure.Fault == apiserver.TimedOut:
		return found(Fail, "%s gave no token within %s and was stopped; kubectl would wait for ever. %s", path, p.Options.ProgramTimeout(), said).
			advise(fix.RunBlock(p, "run it to see what it waits for, such as a prompt, a browser sign-in, or a network that is blocked:"))
	case failure.Fault == apiserver.BadOutput:
		const rule = "stdout must hold one valid ExecCredential and nothing else"
		gainsJSON := func(user kubeconfig.User) bool { return authenticator.ReadBlock(user.Exec).Output != p.Program.Output }
		byHand := rule + ": send other text to stderr"
		if p.ForEKS() {
			byHand += ", and give the AWS CLI --output json"
		}
		return check.advise(fix.ByRepair(p, gainsJSON, rule+", so silence any wrapper and ask for JSON:", byHand))
	case hint != "":
		return check.fix(hint)
	default:
		return check.advise(fix.RunBlock(p, "run it to see the whole error:"))
	}
}

func missingProgram(p *probe.Probe, err error) Check {
	written := p.User.Value.Exec.Command
	switch {
	case isSpoiltPath(written):
		return spoiltPathFault(p, Fail, "the exec block's command", written)
	case errors.Is(err, fs.ErrPermission) && runtime.GOOS != "windows":
		return found(Fail, "%s is not executable", p.Block.Command).fix("allow it to run:", fix.MakeExecutableCommand(p))
	case strings.ContainsAny(written, " \n") && len(p.Block.Args) == 0:
		return found(Fail, "the exec block's command was not found: kubectl uses no shell, so it takes all of it for the program's name").
			fix("keep only the program in command, and move the other words to args")
	case strings.HasPrefix(written, "~") || strings.Contains(written, "$"):
		return found(Fail, "%q was not found: kubectl expands neither ~ nor variables", p.Redact.Text(written)).
			fix("write the program's full path as the exec block's command")
	case written == authenticator.HeptioProgram && p.Program.Known():
		check := found(Fail, "%s is not on PATH: it was renamed aws-iam-authenticator", written)
		if _, err := exec.LookPath(p.Program.Authenticator.Program()); err != nil {
			return check.advise(fix.OrSwitchToEksauth(p, "install aws-iam-authenticator and use that name"))
		}
		renamed := func(user kubeconfig.User) bool { return user.Exec.Command != written }
		return check.advise(fix.ByRepair(p, renamed, "use the new name:", "use the new name as the exec block's command"))
	}
	check := found(Fail, "%s does not exist", p.Block.Command)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, exec.ErrDot) {
		check = found(Fail, "%s is not on PATH", written)
	}
	if p.Block.InstallHint != "" {
		check.Detail += ". " + p.Block.InstallHint
	}
	install := "install " + p.ShowLine(written) + " and put it on PATH"
	if p.Signer.Wrapper != "" {
		return check.fix(install)
	}
	return check.advise(fix.OrSwitchToEksauth(p, install))
}
