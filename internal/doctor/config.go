package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// openingFault reports a context that kubectl cannot make a client from.
func openingFault(p *probe.Probe, err error) Check {
	switch {
	case errors.Is(err, kubeconfig.ErrNoContext):
		return noContext(p)
	case errors.Is(err, kubeconfig.ErrNoEntry) && p.Source.Tilde != nil:
		return configFault(Fail, fmt.Errorf("%w: %w", err, p.Source.Tilde))
	case errors.Is(err, kubeconfig.ErrNoEntry):
		return found(Fail, "%v", err).advise(fix.NewEntries(p))
	case p.Source.Err == nil && problem.Hint(err) == "":
		return found(Fail, "%v", err).advise(fix.NewEntries(p).After("correct it, or "))
	}
	return configFault(Fail, err)
}

func configFault(status Status, err error) Check {
	return found(status, "%v", err).fix(cmp.Or(problem.Hint(err), "correct the file, or name another with --kubeconfig"))
}

func checkConfig(p *probe.Probe) Check {
	if err := p.Open(); err != nil {
		if check, spoilt := findSpoiltPath(p, Fail); spoilt && errors.As(err, new(*fs.PathError)) {
			return check
		}
		return openingFault(p, err).because("kubectl cannot use the context's entries")
	}
	seen := fmt.Sprintf("context %q", p.Context.Name)
	if !p.Source.FromResource {
		seen += " in " + p.Context.Path
	}
	check := found(OK, "%s", seen)
	if p.Static.Token != "" || p.Static.Certificate != nil {
		check = checkStatic(p, seen)
	}
	if spoiltCheck, spoilt := findSpoiltPath(p, Warn); spoilt && check.Status == OK {
		return spoiltCheck
	}
	warnings := p.Source.Warnings
	if check.Status != OK || len(warnings) == 0 {
		return check
	}
	check = configFault(Warn, fmt.Errorf("%s loads, but %w", seen, warnings[0])).because(warnings[0].Error())
	if len(warnings) > 1 {
		check.Detail += fmt.Sprintf(" (and %d more, which `eksauth repair --check` lists)", len(warnings)-1)
	}
	return check
}

func checkStatic(p *probe.Probe, seen string) Check {
	claims, err := bearer.Read(p.Static.Token)
	ends := claims.Expires()
	switch isEKS := err == nil; {
	case isEKS && time.Now().After(ends):
		return staticTokenFault(p, Fail, "%s has a static EKS token that expired at %s", seen, ends.Format(time.RFC3339))
	case isEKS:
		return staticTokenFault(p, Warn, "%s has a static EKS token that expires at %s", seen, ends.Format(time.RFC3339))
	case p.User.Value.Exec != nil:
		return found(Warn, "%s has a static token or certificate, so kubectl never runs its exec block", seen).
			fix(fmt.Sprintf("remove one of the two from the user entry %q in %s", p.User.Name, p.User.Path))
	default:
		return found(OK, "%s, with a static token or certificate", seen)
	}
}

func staticTokenFault(p *probe.Probe, status Status, format string, args ...any) Check {
	check, user := found(status, format, args...).because("the user entry has a static EKS token, which lasts 15 minutes"), p.User.Value
	if user.Exec == nil {
		return check.fix("an EKS token lasts 15 minutes, so have a program sign a new one each time:", fix.NewEntriesCommand(p))
	}
	check.Detail += ", and kubectl sends it in place of running the exec block"
	hasNoToken := func(user kubeconfig.User) bool { return user.Token == "" && user.TokenFile == "" }
	return check.advise(fix.ByRepair(p, hasNoToken, "remove the token:",
		fmt.Sprintf("remove the token or tokenFile from the user entry %q in %s", p.User.Name, p.User.Path)))
}
