package authenticator

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Faults lists what is wrong with the target.
func (t Target) Faults() problem.Fields {
	var faults problem.Fields
	ref, err := awsname.ParseClusterRef(t.ClusterName)
	if t.ClusterName == "" {
		faults.Add("clusterName", "is required", "give the cluster's name or ARN")
	} else {
		faults.AddError("clusterName", err)
	}
	if t.Region != "" {
		if err := awsname.CheckRegion(t.Region); err != nil {
			faults.AddError("region", err)
		} else if ref.Region != "" && ref.Region != t.Region {
			faults.Add("region", "contradicts the region in the cluster's ARN", "remove the region, or correct one of the two")
		}
	}
	if t.OutpostClusterID != "" && !awsname.IsClusterName(t.OutpostClusterID) {
		faults.Add("outpostClusterId", "is not a cluster's id", "give the id that DescribeCluster reports for the local cluster")
	}
	return faults
}

// Faults lists what is wrong with the login, and every option that its authenticator cannot express.
func (l Login) Faults() problem.Fields {
	faults := l.Identity.Faults()
	if l.Authenticator != "" && !slices.Contains(Authenticators(), l.Authenticator) {
		faults.Add("authenticator", "is not an authenticator", "use "+quotedList(Authenticators()))
	} else {
		faults = append(faults, l.unexpressed()...)
	}
	if l.Command != "" {
		faults.AddError("command", checkProgram(l.Command))
	}
	for i, word := range l.Wrapper {
		if i == 0 {
			faults.AddError("wrapper", checkProgram(word))
		} else if strings.ContainsRune(word, 0) {
			faults.Add("wrapper", "has a NUL character, which no argument can hold", "remove it")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		// A name that is not valid is not quoted: it is often NAME=secret.
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == '=' || r == ' ' || unicode.IsControl(r) }) {
			faults.Add("env", `has a name that is empty, or has a space, "=" or a control character`, "map each variable's name to its value")
		} else if strings.ContainsRune(l.Env[name], 0) {
			faults.Add("env", "has a value with a NUL character, which no variable can hold", "remove it")
		}
	}
	if inEnv := l.Env["AWS_PROFILE"]; inEnv != "" && l.Profile != "" && inEnv != l.Profile {
		faults.Add("profile", "would override the other profile that AWS_PROFILE in env names", "remove one of the two")
	}
	if version := l.apiVersion(); version != ExecV1Beta1 && version != ExecV1 {
		faults.Add("execApiVersion", "is not a version that current clients speak", `use "v1beta1" or "v1"`)
	}
	if modes := InteractiveModes(); l.InteractiveMode != "" && !slices.Contains(modes, l.InteractiveMode) {
		faults.Add("interactiveMode", "is not a mode that client-go knows", "use "+quotedList(modes))
	}
	return faults
}

func (l Login) unexpressed() problem.Fields {
	var faults problem.Fields
	require := func(path, input string) {
		if l.Authenticator.Expresses(input) {
			return
		}
		able := slices.DeleteFunc(Authenticators(), func(a Authenticator) bool { return !a.Expresses(input) })
		cause, fix := "cannot be passed to "+l.Authenticator.Program()+", which has no flag for it", "set authenticator to "+quotedList(able)
		switch path {
		case "profile":
			fix = "put AWS_PROFILE in env (keys in the environment then win over it), or " + fix
		case "assumeRoles":
			cause = "has several roles, and " + l.Authenticator.Program() + " can assume only one"
		}
		faults.Add(path, cause, fix, "authenticator")
	}
	for _, input := range slices.Concat(option.Given(l.Identity), option.Given(l.Conveniences)) {
		if input != "assumeRoles" || len(l.AssumeRoles) > 1 {
			require(input, input)
			continue
		}
		for _, field := range option.Given(l.AssumeRoles[0]) {
			require(identity.RolePath(0, field), identity.FlatName(field))
		}
	}
	return faults
}

// checkProgram refuses what only a shell could run: client-go starts the program directly.
func checkProgram(text string) error {
	switch {
	case text == "" || text[0] == '-' || strings.TrimSpace(text) != text || strings.ContainsFunc(text, unicode.IsControl):
		return problem.New("is not a program's name or path", "give a name on PATH or a full path")
	case text[0] == '~':
		return problem.New(`starts with "~", which kubectl does not expand`, "give a name on PATH or a full path")
	case strings.Contains(text, " ") && !strings.ContainsAny(text, `/\`):
		return problem.New("is several words, but no shell splits it",
			`give the program alone, and put the words that go before it in wrapper, as in ["aws-vault", "exec", "ops", "--"]`)
	}
	return nil
}

// quotedList joins two or more choices as `"a", "b" or "c"`.
func quotedList[S ~string](choices []S) string {
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = `"` + string(choice) + `"`
	}
	last := len(quoted) - 1
	return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
}
