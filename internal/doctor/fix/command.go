// Package fix words what to do about a fault that doctor found. A fix is an Advice, which keeps its commands as
// words until it is printed. A function whose name ends in Command returns the command alone.
//
// No command changes who signs, and none holds a secret.
package fix

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// words is a command that a fix offers, before it is redacted and quoted.
type words struct {
	// fixed holds the first words, which are doctor's own and so are never hidden.
	fixed, rest []string
}

// command starts one with fixed words, which have spaces between them.
func command(fixed string) words { return words{fixed: strings.Fields(fixed)} }

func (w words) arg(args ...string) words { return words{w.fixed, slices.Concat(w.rest, args)} }

// option adds a flag that takes no value, if it is on.
func (w words) option(name string, on bool) words {
	if on {
		return w.arg(name)
	}
	return w
}

// flag adds a flag, unless its value is empty.
func (w words) flag(name, value string) words { return w.arg(shell.FlagWords(name, value)...) }

func (w words) kubeconfig(path string) words { return w.flag("--kubeconfig", fileWord(path)) }

// operand puts a name straight after the fixed words. One that could pass for a flag goes last, so add it last.
func (w words) operand(name string) words {
	if strings.HasPrefix(name, "-") {
		return w.arg("--", name)
	}
	return words{w.fixed, slices.Concat([]string{name}, w.rest)}
}

// fileWord names a kubeconfig in a command. Only the user knows where a piped one is kept.
func fileWord(path string) string {
	if path == probe.PipedPath {
		return "FILE"
	}
	return path
}

// paste turns words into a command for a shell, with no secret in it.
func paste(p *probe.Probe, w words, env ...authenticator.EnvVar) shell.Line {
	return shell.Command(slices.Concat(w.fixed, p.Redact.Words(w.rest))...).WithEnv(assignments(p, env)...)
}

func assignments(p *probe.Probe, env []authenticator.EnvVar) (pairs []string) {
	for _, variable := range env {
		pairs = append(pairs, p.Redact.Words([]string{variable.Name + "=" + p.Redact.Value(variable.Name, variable.Value)})...)
	}
	return pairs
}

// blockVariables returns the exec block's variables that have one of the effects on who signs.
func blockVariables(p *probe.Probe, effects ...identity.Effect) (variables []authenticator.EnvVar) {
	for _, name := range identity.Variables() {
		if value := p.Block.Variables()[string(name)]; value != "" && slices.Contains(effects, identity.EffectOf(string(name))) {
			variables = append(variables, authenticator.EnvVar{Name: string(name), Value: value})
		}
	}
	return variables
}

// pasteWithAWSFiles is paste for a command that must read the same AWS files as the exec block.
func pasteWithAWSFiles(p *probe.Probe, w words) shell.Line {
	return paste(p, w, blockVariables(p, identity.LocatesFiles)...)
}

// RunBlock offers the exec block as a line for a shell, with its token thrown away.
func RunBlock(p *probe.Probe, sentence string) Advice {
	if p.Source.FromResource { // Any of its words may come from a secret input.
		return Say(sentence + "\nthe command in the Kubeconfig's exec output")
	}
	args, env, hidSome := p.ShownBlock()
	if hidSome {
		sentence = strings.TrimSuffix(sentence, ":") + " (the user entry has the hidden values):"
	}
	return Say(sentence, paste(p, words{}.arg(p.Block.Command).arg(args...), env...).DiscardOutput())
}

// doctorCommand runs doctor again on the same kubeconfig, for the named context.
func doctorCommand(p *probe.Probe, context, lookupProfile string) shell.Line {
	path := p.Options.Kubeconfig
	if p.Options.Piped != nil {
		path = probe.PipedPath
	}
	return paste(p, command("eksauth doctor").flag("--lookup-profile", lookupProfile).kubeconfig(path).operand(context))
}

// DoctorCommand examines another context in the same way.
func DoctorCommand(p *probe.Probe, context string) shell.Line {
	return doctorCommand(p, context, p.Options.LookupProfile)
}

// DoctorFileCommand examines the current context of another kubeconfig.
func DoctorFileCommand(p *probe.Probe, path string) shell.Line {
	return paste(p, command("eksauth doctor").kubeconfig(path).flag("--lookup-profile", p.Options.LookupProfile))
}
