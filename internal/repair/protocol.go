package repair

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// meantVersion returns the live version of the exec protocol for one that may be dead, misspelt or missing. It returns
// "" for what may be a version of the future, such as v2.
func meantVersion(written string) string {
	version := strings.ToLower(strings.TrimSpace(written[strings.LastIndex(written, "/")+1:]))
	rest, isVersion := strings.CutPrefix(version, "v")
	major := rest[:len(rest)-len(strings.TrimLeft(rest, ascii.Digits))]
	switch {
	case version == "v1":
		return authenticator.ExecV1
	case isVersion && major != "" && major != "1":
		return ""
	}
	return authenticator.ExecV1Beta1
}

// mendProtocol mends what kubectl checks before it runs any command, so it needs no knowledge of that command.
func (r *userRepair) mendProtocol(version string) {
	if written := r.user.Exec.APIVersion; written != version {
		was := cmp.Or(map[string]string{"": "none", authenticator.ExecV1Alpha1: "v1alpha1"}[written], "a misspelt one")
		r.change("set apiVersion to %s, in place of %s", strings.TrimPrefix(version, authenticator.ExecAPIGroup), was)
		r.setExec("apiVersion", version)
	}
	r.mendInteractiveMode(version)
	for _, variable := range r.body.Get("exec", "env").Children() {
		pin := variable.Get("value").Text()
		if variable.Get("name").Text() != authenticator.ExecInfoVariable {
			continue
		}
		if mended := repin(pin, version); mended != pin {
			variable.Set("value", yamledit.NewString(mended))
			r.change("made %s in env ask for %s", authenticator.ExecInfoVariable, strings.TrimPrefix(version, authenticator.ExecAPIGroup))
		}
	}
}

func (r *userRepair) mendInteractiveMode(version string) {
	mode, modes := r.user.Exec.InteractiveMode, authenticator.InteractiveModes()
	switch meant := slices.IndexFunc(modes, func(known string) bool { return strings.EqualFold(known, mode) }); {
	case mode == "" && version == authenticator.ExecV1:
		r.setExec("interactiveMode", authenticator.DefaultInteractiveMode)
		r.change("added interactiveMode: %s, which v1 requires", authenticator.DefaultInteractiveMode)
	case mode == "":
	case meant < 0:
		r.warn("kubectl refuses its interactiveMode; set it to one of %s", strings.Join(modes, ", "))
	case modes[meant] != mode:
		r.setExec("interactiveMode", modes[meant])
		r.change("spelled its interactiveMode as kubectl requires, %s", modes[meant])
	}
}

// repin makes a pinned KUBERNETES_EXEC_INFO ask for version, and keeps the rest of its text.
func repin(pin, version string) string {
	var info struct {
		APIVersion string `json:"apiVersion"`
	}
	if json.Unmarshal([]byte(pin), &info) == nil && info.APIVersion != "" {
		return strings.Replace(pin, `"`+info.APIVersion+`"`, `"`+version+`"`, 1)
	}
	return strings.NewReplacer(authenticator.ExecV1Alpha1, version, authenticator.ExecV1Beta1, version, authenticator.ExecV1, version).Replace(pin)
}
