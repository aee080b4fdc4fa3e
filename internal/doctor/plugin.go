package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/token"
)

const noBlock = "the user entry runs no exec block"

// credential is what kubectl would present: the static one, or the exec block's.
func (e *exam) credential() (apiserver.Credential, error) {
	return e.signIn.get(func() (apiserver.Credential, error) {
		if e.block == nil {
			return e.static, nil
		}
		if _, refused := e.protocolFault(); refused {
			return apiserver.Credential{}, errors.New("kubectl would not run this exec block")
		}
		ctx, cancel := context.WithTimeout(e.ctx, e.programTimeout())
		defer cancel()
		credential, err := e.server.RunPlugin(ctx, *e.block, os.Environ())
		e.redact.learn(credential.Token)
		return credential, err
	})
}

// claims reads the token. It reports false if there is none, or it is not an EKS token.
func (e *exam) claims() (token.Claims, bool) {
	credential, _ := e.credential()
	claims, err := token.Read(credential.Token)
	return claims, err == nil
}

// pluginFailure returns the exec block's failure if it is for the check with this id to report.
func (e *exam) pluginFailure(id string) (*apiserver.PluginError, bool) {
	_, err := e.credential()
	failure, failed := errors.AsType[*apiserver.PluginError](err)
	return failure, failed && blame(failure) == id
}

// blame names the check that a plugin's failure belongs to. A plugin's exit code says nothing, so this
// goes by the words that the AWS CLI, the AWS SDKs and eksauth use.
func blame(failure *apiserver.PluginError) string {
	said := strings.ToLower(string(failure.Stderr))
	switch {
	case failure.Fault == apiserver.WrongVersion:
		return "api-version"
	case failure.Fault != apiserver.Exited, containsAny(said, "usage:", "unknown flag", "unknown command", "unknown option"):
		return "command"
	case containsAny(said, "specify a region", "missing region", "missingregion", "no region", "no aws region", "noregion", "sts..amazonaws"):
		return "region"
	case containsAny(strings.ReplaceAll(said, "execcredential", ""), "credential", "profile", "assumerole", "assume role", "accessdenied",
		"security token", "token has expired", "expiredtoken", " sso", "mfa", "access key", "signature"):
		return "credentials"
	default:
		return "command"
	}
}

// told renders a plugin's failure with what it said.
func (e *exam) told(failure *apiserver.PluginError) string {
	if said := e.redact.excerpt(failure.Stderr); said != "" {
		return failure.Error() + ": " + said
	}
	return failure.Error()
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
	switch {
	case failed && failure.Fault == apiserver.TimedOut:
		return found(Fail, "%s gave no token within %s and was stopped; kubectl would wait for ever. %s",
			path, e.programTimeout(), e.redact.excerpt(failure.Stderr)).
			fix("run it to see what it waits for, such as a prompt, a browser sign-in, or a network that is blocked:", e.blockCommand())
	case failed && failure.Fault == apiserver.BadOutput && e.call.known() && !e.call.ours() && !e.fromResource():
		return found(Fail, "%s", e.told(failure)).
			fix("stdout must hold one ExecCredential and nothing else, so silence any wrapper and ask for JSON:", e.repairCommand(""))
	case failed && failure.Fault == apiserver.BadOutput:
		return found(Fail, "%s", e.told(failure)).
			fix("stdout must hold one ExecCredential as JSON and nothing else: send other text to stderr, and give the AWS CLI --output json")
	case failed:
		return found(Fail, "%s", e.told(failure)).fix("run it to see the whole error:", e.blockCommand())
	case e.block.InteractiveMode == "Always":
		return found(Warn, "%s has interactiveMode Always, so Pulumi, CI and pipes cannot use it", path).
			fix("set the exec block's interactiveMode to IfAvailable")
	default:
		return found(OK, "%s", path)
	}
}

func (e *exam) missingProgram(err error) Check {
	command := e.login.Exec.Command
	switch {
	case errors.Is(err, fs.ErrPermission):
		return found(Fail, "%s is not executable", e.block.Command).fix("allow it to run:", "chmod +x "+quote(e.block.Command))
	case strings.HasPrefix(command, "~") || strings.Contains(command, "$"):
		return found(Fail, "%q was not found: kubectl expands neither ~ nor variables", command).
			fix("write the program's full path as the exec block's command")
	case strings.Contains(command, " ") && len(e.block.Args) == 0:
		return found(Fail, "the exec block's command was not found: kubectl uses no shell, so it takes all of it for the program's name").
			fix("keep only the program in command, and move the other words to args")
	case command == "heptio-authenticator-aws" && e.call.known():
		return found(Fail, "%s is not on PATH: it was renamed aws-iam-authenticator", command).fix("use the new name:", e.repairCommand(""))
	}
	check := found(Fail, "%s does not exist", e.block.Command)
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, exec.ErrDot) {
		check = found(Fail, "%s is not on PATH", command)
	}
	if e.block.InstallHint != "" {
		check.Detail += ". " + e.block.InstallHint
	}
	install := "install " + command + " and put it on PATH"
	if e.call.wrapped {
		return check.fix(install)
	}
	return check.fix(e.orOurs(install))
}

// protocolFault finds what makes kubectl refuse the exec block before running it.
func (e *exam) protocolFault() (Check, bool) {
	mend := func(check Check, byHand string) (Check, bool) {
		if e.call.known() {
			return check.fix(byHand+":", e.repairCommand("")), true
		}
		return check.fix(byHand), true
	}
	const useBeta = "set the exec block's apiVersion to " + token.ExecV1Beta1
	switch version, mode := e.block.APIVersion, e.block.InteractiveMode; {
	case version == token.ExecV1Alpha1:
		return mend(found(Fail, "the exec block asks for %s, which kubectl dropped in 1.24", version), useBeta)
	case version != token.ExecV1Beta1 && version != token.ExecV1:
		return found(Fail, "the exec block's apiVersion %q is not one that kubectl knows", version).fix(useBeta), true
	case version == token.ExecV1 && mode == "":
		return mend(found(Fail, "the exec block asks for %s, which needs an interactiveMode", version), "add interactiveMode: IfAvailable")
	case mode != "" && !slices.Contains(authenticator.InteractiveModes(), mode):
		return found(Fail, "the exec block's interactiveMode %q is not one that kubectl knows", mode).fix("use IfAvailable, Never or Always"), true
	default:
		return Check{}, false
	}
}

func (e *exam) checkAPIVersion() Check {
	if e.block == nil {
		return found(Skip, noBlock)
	}
	if check, refused := e.protocolFault(); refused {
		return check
	}
	failure, failed := e.pluginFailure("api-version")
	switch {
	case !failed:
		return found(OK, "%s", e.block.APIVersion)
	case failure.Answered == token.ExecV1Beta1 || failure.Answered == token.ExecV1:
		return found(Fail, "%v", failure).fix(e.orOurs("upgrade the program, or set the exec block's apiVersion to " + failure.Answered))
	default:
		return found(Fail, "%v", failure).fix(e.orOurs("upgrade the program"))
	}
}

func (e *exam) checkRegion() Check {
	if e.block == nil {
		return found(Skip, noBlock)
	}
	if failure, failed := e.pluginFailure("region"); failed {
		return found(Fail, "the exec block has no region, and %s", e.told(failure)).fix(e.regionFix())
	}
	claims, signed := e.claims()
	stated := e.statedRegion()
	switch region := e.call.region; {
	case !e.call.known() && !signed:
		return found(Skip, "the exec block is not an EKS token command that eksauth knows")
	case !e.call.known():
		return found(Skip, "the exec block cannot be read for a region; here it signs for %s", claims.Region)
	case region == "":
		return found(Warn, "the exec block has no region, so it depends on each machine's settings").fix(e.regionFix())
	case stated != "" && region != stated:
		return found(Warn, "the exec block says %s, but the cluster is in %s", region, stated).
			fix(fmt.Sprintf("change the exec block's region to %s", stated))
	default:
		return found(OK, "%s", region)
	}
}

func (e *exam) regionFix() string {
	region := cmp.Or(e.clusterRegion(), "REGION")
	switch {
	case !e.call.known():
		return "give the token program --region " + region
	case e.statedRegion() != "":
		return "add the cluster's region:\n" + e.repairCommand("")
	default:
		return "add the cluster's region:\n" + e.repairCommand(" --region "+region)
	}
}
