package repair

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/token"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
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
	r.changes = append(r.changes, Note{r.name, fmt.Sprintf(format, args...)})
}

func (r *userRepair) warn(format string, args ...any) {
	r.warnings = append(r.warnings, Note{r.name, fmt.Sprintf(format, args...)})
}

func (r *userRepair) setExec(key, value string) {
	r.body.Get("exec").Set(key, yamledit.NewString(value))
}

func (r *userRepair) run(body *yamledit.Node) {
	r.body = body
	if r.user.Exec == nil {
		if strings.HasPrefix(r.user.Token, token.Prefix) {
			r.warn("left alone: it has an EKS token, which lasts 15 minutes, and no exec block to get another; write the entry again with eksauth update-kubeconfig")
		}
		return
	}
	inv, err := authenticator.ParseExec(*r.user.Exec)
	if errors.Is(err, authenticator.ErrNotEKS) && len(r.regions) == 0 {
		return
	}
	if err = cmp.Or(err, checkRepairable(inv)); err != nil {
		r.warn("left alone: %v", err)
		return
	}
	r.quoteText()
	r.mendProtocol(inv)
	r.mendCommand(inv)
	r.mendRivals()
}

func checkRepairable(inv authenticator.Invocation) error {
	for _, flag := range inv.Flags {
		if flag.Effect == authenticator.Reshapes {
			return fmt.Errorf("with %s, the program prints something other than what kubectl expects", flag.Written)
		}
	}
	if len(inv.Wrapper) > 0 && inv.Wrapper[len(inv.Wrapper)-1] != "--" {
		// As in `env AWS_REGION=… aws`, the words before it may set the region or take the flags.
		return fmt.Errorf(`%s runs under another program, with no "--" just before it`, inv.Authenticator.Program())
	}
	if !slices.Contains([]string{"", token.ExecV1Alpha1, token.ExecV1Beta1, token.ExecV1}, inv.ExecAPIVersion) {
		return errors.New("its apiVersion is not a known version of " + strings.TrimSuffix(token.ExecAPIGroup, "/"))
	}
	return nil
}

// quoteText mends values such as 900 and off, for which kubectl refuses the whole file.
func (r *userRepair) quoteText() {
	values := slices.Clone(r.body.Get("exec", "args").Children())
	for _, variable := range r.body.Get("exec", "env").Children() {
		values = append(values, variable.Get("value"))
	}
	values = slices.DeleteFunc(values, func(n *yamledit.Node) bool { return n.Kind() != yamledit.Bool && n.Kind() != yamledit.Number })
	for _, value := range values {
		value.Assign(yamledit.NewString(value.Text()))
	}
	if len(values) > 0 {
		r.change("put quotes around values in args or env that kubectl would not read as text")
	}
}

func (r *userRepair) mendProtocol(inv authenticator.Invocation) {
	version := inv.ExecAPIVersion
	if version == "" || version == token.ExecV1Alpha1 {
		r.change("set apiVersion to v1beta1, in place of %s", cmp.Or(strings.TrimPrefix(version, token.ExecAPIGroup), "none"))
		version = token.ExecV1Beta1
		r.setExec("apiVersion", version)
	}
	if version == token.ExecV1 && inv.InteractiveMode == "" {
		r.setExec("interactiveMode", authenticator.DefaultInteractiveMode)
		r.change("added interactiveMode: %s, which v1 requires", authenticator.DefaultInteractiveMode)
	}
	versions := strings.NewReplacer(token.ExecV1Alpha1, version, token.ExecV1Beta1, version, token.ExecV1, version)
	for _, variable := range r.body.Get("exec", "env").Children() {
		pin := variable.Get("value").Text()
		if mended := versions.Replace(pin); variable.Get("name").Text() == token.ExecInfoVariable && mended != pin {
			variable.Set("value", yamledit.NewString(mended))
			r.change("made %s in env ask for %s", token.ExecInfoVariable, strings.TrimPrefix(version, token.ExecAPIGroup))
		}
	}
}

// mendRivals deals with credentials beside the exec block, which client-go silently prefers to it.
func (r *userRepair) mendRivals() {
	claims, err := token.Read(r.user.Token)
	switch {
	case r.user.Token == "":
	case err != nil:
		r.warn("its token is used in place of the exec block, and was left since its age cannot be told; remove it if it is not meant")
	case r.now.Sub(claims.SignedAt) > token.Lifetime:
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
