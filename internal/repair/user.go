package repair

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// userRepair mends one user entry.
type userRepair struct {
	options Options
	now     time.Time
	name    string
	user    kubeconfig.User
	regions []string // of the EKS clusters that it is paired with

	body              *yamledit.Node // a copy of the entry's body, which takes the edits
	changes, warnings []Note
}

func (r *userRepair) change(format string, args ...any) {
	r.changes = append(r.changes, r.note(format, args...))
}

func (r *userRepair) warn(format string, args ...any) {
	r.warnings = append(r.warnings, r.note(format, args...))
}

func (r *userRepair) note(format string, args ...any) Note {
	var redactor secret.Redactor
	if exec := r.user.Exec; exec != nil {
		redactor.AddWords(exec.Args...)
		for _, variable := range exec.Env {
			redactor.AddValue(variable.Name, variable.Value)
		}
	}
	return Note{kubeconfig.ShownName(r.name), redactor.Text(fmt.Sprintf(format, args...))}
}

func (r *userRepair) setExec(key, value string) {
	r.body.Get("exec").Set(key, yamledit.NewString(value))
}

func (r *userRepair) run() {
	if r.user.Exec == nil {
		if strings.HasPrefix(r.user.Token, bearer.Prefix) {
			r.warn("left alone: it has an EKS token, which lasts 15 minutes, and no exec block to get another; write the entry again with eksauth update-kubeconfig")
		}
		return
	}
	inv, err := authenticator.ParseExec(*r.user.Exec)
	if errors.Is(err, authenticator.ErrNotEKS) && len(r.regions) == 0 {
		return
	}
	version := meantVersion(r.user.Exec.APIVersion)
	if version == "" {
		r.warn("left alone: its apiVersion is not a known version of %s", strings.TrimSuffix(authenticator.ExecAPIGroup, "/"))
		return
	}
	r.mendProtocol(version)
	if err = cmp.Or(checkOneWord(r.user.Exec.Command), err, checkRepairable(inv)); err != nil {
		r.warn("its command was left alone: %v", err)
		return
	}
	r.mendCommand(inv)
	r.mendOtherCredentials()
}

// checkOneWord tells a command line from the path of a program, whose folders may have spaces in their names.
func checkOneWord(command string) error {
	first, _, several := strings.Cut(command, " ")
	if several && (!strings.ContainsAny(first, `/\`) || strings.Contains(command, " -") || strings.Contains(authenticator.ProgramName(command), " ")) {
		return errors.New("`command` holds several words, and kubectl looks for a program with that whole name; " +
			"keep the program there, and make each other word an item of `args`")
	}
	return nil
}

func checkRepairable(inv authenticator.Invocation) error {
	for _, flag := range inv.Flags {
		if flag.Effect == authenticator.ChangesOutput {
			return fmt.Errorf("with %s, the program prints something other than what kubectl expects", flag.Written)
		}
	}
	if len(inv.Wrapper) > 0 && inv.Wrapper[len(inv.Wrapper)-1] != "--" {
		// As in `env AWS_REGION=… aws`, the words before it may set the region or take the flags.
		return fmt.Errorf(`%s runs under another program, with no "--" just before it`, inv.Authenticator.Program())
	}
	return nil
}

// mendOtherCredentials deals with credentials beside the exec block, which client-go silently prefers to it.
func (r *userRepair) mendOtherCredentials() {
	claims, err := bearer.Read(r.user.Token)
	switch {
	case r.user.Token == "":
	case err != nil:
		r.warn("its token is used in place of the exec block, and was left since its age cannot be told; remove it if it is not meant")
	case r.now.After(claims.Expires()):
		r.body.Delete("token")
		r.change("removed an expired EKS token, which was used in place of the exec block")
	default:
		r.warn("its EKS token is used in place of the exec block, and was left since it is still valid; repair again once it is 15 minutes old")
	}
	for _, key := range []string{"tokenFile", "client-certificate", "client-certificate-data"} {
		if r.body.Get(key).Text() != "" {
			r.warn("its %s is used in place of the exec block; remove it if it is not meant", key)
		}
	}
}
