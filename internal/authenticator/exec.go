package authenticator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Exec is the program that client-go runs for a token.
type Exec struct {
	APIVersion         string   `json:"apiVersion"`
	Command            string   `json:"command"`
	Args               []string `json:"args,omitempty"`
	Env                []EnvVar `json:"env,omitempty"`
	InstallHint        string   `json:"installHint,omitempty"`
	InteractiveMode    string   `json:"interactiveMode,omitempty"`
	ProvideClusterInfo bool     `json:"provideClusterInfo,omitempty"`
}

// EnvVar is a variable that client-go adds to the exec program's environment.
type EnvVar struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Variables returns the block's env. Of two with one name, the last counts. A nil block has none.
func (e *Exec) Variables() map[string]string {
	variables := map[string]string{}
	if e != nil {
		for _, variable := range e.Env {
			variables[variable.Name] = variable.Value
		}
	}
	return variables
}

// ProtocolFault returns what makes client-go refuse the block before it runs anything. A nil block has no fault.
func (e *Exec) ProtocolFault() error {
	const useBeta = "set the exec block's apiVersion to " + ExecV1Beta1
	switch {
	case e == nil:
	case e.APIVersion == ExecV1Alpha1:
		return problem.New("the exec block asks for "+e.APIVersion+", which kubectl dropped in 1.24", useBeta)
	case e.APIVersion != ExecV1Beta1 && e.APIVersion != ExecV1:
		return problem.New(fmt.Sprintf("the exec block's apiVersion %q is not one that kubectl knows", e.APIVersion), useBeta)
	case e.APIVersion == ExecV1 && e.InteractiveMode == "":
		return problem.New("the exec block asks for "+e.APIVersion+", which needs an interactiveMode", "add interactiveMode: "+DefaultInteractiveMode)
	case e.InteractiveMode != "" && !slices.Contains(InteractiveModes(), e.InteractiveMode):
		return problem.New(fmt.Sprintf("the exec block's interactiveMode %q is not one that kubectl knows", e.InteractiveMode), "use IfAvailable, Never or Always")
	}
	return nil
}

// DefaultInteractiveMode is what client-go assumes under v1beta1. Under v1 it must be written out.
const DefaultInteractiveMode = "IfAvailable"

// InteractiveModes lists the modes that client-go knows.
func InteractiveModes() []string { return []string{"Never", DefaultInteractiveMode, "Always"} }

// Exec returns the exec block for a login and a target that have no faults.
func (l Login) Exec(target Target) Exec {
	words := slices.Concat(l.Wrapper, []string{cmp.Or(l.Command, l.Authenticator.Program())}, l.Args(target))
	exec := Exec{
		APIVersion:      l.apiVersion(),
		Command:         words[0],
		Args:            words[1:],
		InteractiveMode: l.InteractiveMode,
	}
	if len(l.Wrapper) == 0 { // With a wrapper, client-go would show the hint when the wrapper is missing.
		exec.InstallHint = l.Authenticator.InstallHint()
	}
	if exec.APIVersion == ExecV1 {
		exec.InteractiveMode = cmp.Or(exec.InteractiveMode, DefaultInteractiveMode)
	}
	env := (&Exec{Env: l.Authenticator.row().env}).Variables()
	maps.Copy(env, l.Env)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		exec.Env = append(exec.Env, EnvVar{Name: name, Value: env[name]})
	}
	return exec
}

func (l Login) apiVersion() string {
	return ExecAPIGroup + strings.TrimPrefix(cmp.Or(l.ExecAPIVersion, ExecV1Beta1), ExecAPIGroup)
}

// Args returns the arguments of the authenticator's program.
func (l Login) Args(target Target) []string {
	inv := Invocation{Login: l, Target: Target{ClusterName: target.SignedName(), Region: target.Region}}
	inv.Identity = l.Flattened()
	if target.OutpostClusterID != "" && l.Authenticator.Expresses("outpostClusterId") {
		inv.ClusterName, inv.OutpostClusterID = "", target.OutpostClusterID
	}
	var before, after []string
	for _, flag := range l.Authenticator.Flags() {
		if flag.BeforeVerb {
			before = append(before, inv.words(flag)...)
		} else {
			after = append(after, inv.words(flag)...)
		}
	}
	return slices.Concat(l.Authenticator.row().launch, before, verb(l.SigningRules()), after)
}

// verb returns the words that ask a program for a token. For our own, they also say whose rules apply.
func verb(rules identity.Rules) []string {
	if rules == identity.CLIRules {
		return []string{"eks", "get-token"}
	}
	return []string{"token"}
}
