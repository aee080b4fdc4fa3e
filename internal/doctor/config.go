package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// open resolves the context. It fails where client-go would not get as far as making a client.
func (e *exam) open() error {
	if e.source.err != nil {
		return e.source.err
	}
	selection, err := e.source.files.Resolve(e.options.Context)
	switch {
	case errors.Is(err, kubeconfig.ErrNoContext):
		return e.noContext(selection.Context.Name)
	case err == nil:
		return e.take(selection)
	}
	e.subject = newSubject(selection)
	e.learnSecrets()
	if errors.Is(err, kubeconfig.ErrNoEntry) && e.source.tilde != nil {
		return fmt.Errorf("%w: %w", err, e.source.tilde)
	}
	if errors.Is(err, kubeconfig.ErrNoEntry) {
		return problem.WithHint(err, "%s", e.newEntriesFix())
	}
	return err
}

// take makes a selection the subject.
func (e *exam) take(selection kubeconfig.Selection) error {
	e.subject = newSubject(selection)
	err := e.readEntries(e.options.Network)
	e.learnSecrets()
	return problem.WithHint(err, "correct it, or %s", e.newEntriesFix())
}

func (e *exam) learnSecrets() {
	cluster, user := e.cluster.Value, e.user.Value
	e.redact.AddValue("server", cluster.Server)
	e.redact.AddValue("proxy-url", cluster.ProxyURL)
	e.redact.Add(e.static.Token, user.Token, user.Password, user.ClientKeyData)
	if user.Exec != nil {
		e.redact.AddWords(append([]string{user.Exec.Command}, user.Exec.Args...)...)
		for _, variable := range user.Exec.Env {
			e.redact.AddValue(variable.Name, variable.Value)
			e.redact.AddWords(variable.Name + "=" + variable.Value) // Its name may be a whole assignment, by mistake.
		}
	}
}

func (e *exam) noContext(name string) error {
	names, paths := e.source.files.ContextNames(), e.source.paths()
	where, file := strings.Join(paths, ", "), ""
	if len(paths) == 1 {
		file = paths[0]
	}
	add := e.paste(command("eksauth update-kubeconfig --name CLUSTER --region REGION").kubeconfig(file))
	switch {
	case e.source.tilde != nil:
		return e.source.tilde
	case len(paths) == 1 && len(e.source.missing) == 1:
		return problem.New(where+" does not exist", "name the right file with --kubeconfig or KUBECONFIG, or make this one:\n"+add)
	case len(names) == 0:
		return problem.New("there is no context in "+where, "add one:\n"+add)
	}
	cause := fmt.Sprintf("there is no context %q in %s", kubeconfig.ShownName(name), where)
	if name == "" {
		cause = "no current-context is set in " + where
	}
	// Of several contexts none is proposed: a pasted guess could be production.
	choice := "NAME"
	if len(names) == 1 && !strings.HasPrefix(names[0], "-") && kubeconfig.ShownName(names[0]) == names[0] {
		choice = names[0]
	}
	for i := range names {
		names[i] = kubeconfig.ShownName(names[i])
	}
	return problem.New(cause,
		"choose from "+e.showLine(firstFew(names))+":\n"+e.paste(command("kubectl config use-context").arg(choice).kubeconfig(file)))
}

func configFault(status Status, err error) Check {
	return found(status, "%v", err).fix(cmp.Or(problem.Hint(err), "correct the file, or name another with --kubeconfig"))
}

func (e *exam) checkConfig() Check {
	if err := e.open(); err != nil {
		return configFault(Fail, err)
	}
	seen := fmt.Sprintf("context %q", e.context.Name)
	if !e.source.fromResource {
		seen += " in " + e.context.Path
	}
	check := found(OK, "%s", seen)
	if e.static.Token != "" || e.static.Certificate != nil {
		check = e.checkStatic(seen)
	}
	warnings := e.source.warnings()
	if check.Status != OK || len(warnings) == 0 {
		return check
	}
	check = configFault(Warn, fmt.Errorf("%s loads, but %w", seen, warnings[0]))
	if len(warnings) > 1 {
		check.Detail += fmt.Sprintf(" (and %d more, which `eksauth repair --check` lists)", len(warnings)-1)
	}
	return check
}

func (e *exam) checkStatic(seen string) Check {
	claims, err := bearer.Read(e.static.Token)
	ends := claims.Expires()
	switch isEKS := err == nil; {
	case isEKS && time.Now().After(ends):
		return e.staticTokenFault(Fail, "%s has a static EKS token that expired at %s", seen, ends.Format(time.RFC3339))
	case isEKS:
		return e.staticTokenFault(Warn, "%s has a static EKS token that expires at %s", seen, ends.Format(time.RFC3339))
	case e.user.Value.Exec != nil:
		return found(Warn, "%s has a static token or certificate, so kubectl never runs its exec block", seen).
			fix(fmt.Sprintf("remove one of the two from the user entry %q in %s", e.user.Name, e.user.Path))
	default:
		return found(OK, "%s, with a static token or certificate", seen)
	}
}

func (e *exam) staticTokenFault(status Status, format string, args ...any) Check {
	check, user := found(status, format, args...), e.user.Value
	if user.Exec == nil {
		return check.fix("an EKS token lasts 15 minutes, so have a program sign a new one each time:", e.newEntriesCommand())
	}
	check.Detail += ", and kubectl sends it in place of running the exec block"
	if status == Fail && user.TokenFile == "" && readSigning(*user.Exec).known() {
		return check.fix("remove the token:", e.repairCommand())
	}
	return check.fix(fmt.Sprintf("remove the token or tokenFile from the user entry %q in %s", e.user.Name, e.user.Path))
}
