package doctor

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/token"
)

// open resolves the context, and learns the secrets in it.
func (e *exam) open() error {
	files, err := e.load()
	if err != nil {
		return err
	}
	if e.subject, err = resolve(files, e.options.Context, e.options.Network); err != nil {
		return err
	}
	e.redact.learn(e.static.Token)
	if e.block != nil {
		e.redact.learnEnv(apiserver.PluginEnviron(*e.block, nil))
		e.redact.learnEnv(e.block.Args)
	}
	return nil
}

func (e *exam) checkConfig() Check {
	if err := e.open(); err != nil {
		return found(Fail, "%v", err).fix(cmp.Or(problem.Hint(err), "correct the file, or name another with --kubeconfig"))
	}
	seen := fmt.Sprintf("context %q", e.contextName)
	if !e.fromResource() {
		seen += " in " + e.contextFile
	}
	if e.block != nil {
		return found(OK, "%s", seen)
	}

	claims, err := token.Read(e.static.Token)
	ends := claims.SignedAt.Add(token.Lifetime)
	switch isEKS := err == nil; {
	case isEKS && time.Now().After(ends):
		return e.staticTokenFault(Fail, "%s has a static EKS token that expired at %s", seen, ends.Format(time.RFC3339))
	case isEKS:
		return e.staticTokenFault(Warn, "%s has a static EKS token that expires at %s", seen, ends.Format(time.RFC3339))
	case e.login.Exec != nil:
		return found(Warn, "%s has a static token or certificate, so kubectl never runs its exec block", seen).
			fix(fmt.Sprintf("remove one of the two from the user entry %q in %s", e.userName, e.userFile))
	default:
		return found(OK, "%s, with a static token or certificate", seen)
	}
}

func (e *exam) staticTokenFault(status Status, format string, args ...any) Check {
	check := found(status, format, args...)
	if e.login.Exec == nil {
		return check.fix("an EKS token lasts 15 minutes, so have a program sign a new one each time:",
			e.newEntriesCommand(e.statedRegion()))
	}
	check.Detail += ", and kubectl sends it in place of running the exec block"
	if status == Fail && e.login.TokenFile == "" && readCall(*e.login.Exec).known() {
		return check.fix("remove the token:", e.repairCommand(""))
	}
	return check.fix(fmt.Sprintf("remove the token or tokenFile from the user entry %q in %s", e.userName, e.userFile))
}
