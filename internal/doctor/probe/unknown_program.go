package probe

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// isUnknownArg reports whether one of the exec block's arguments goes to a script or a wrapper, or is one that a token
// program is not known to take. Nothing says which of those are secrets, so all their values are hidden.
func (s *Subject) isUnknownArg(i int) bool {
	if s.Program.Known() {
		return i < len(s.Program.Wrapper)-1
	}
	program, args := kubeconfig.ProgramAt(s.Block.Command), s.Block.Args
	if program == "" {
		return true
	}
	name, _, _ := strings.Cut(args[i], "=")
	return !slices.Contains([]string{"eks", "get-token", "token"}, args[i]) && !slices.ContainsFunc(program.Flags(), func(flag authenticator.Flag) bool {
		spellings := strings.Fields(flag.Spellings)
		return slices.Contains(spellings, name) || i > 0 && !flag.Switch && slices.Contains(spellings, args[i-1])
	})
}

// isUnknownVariable reports whether a variable in the exec block's env may be meant for a script or a wrapper.
func (s *Subject) isUnknownVariable(name string) bool {
	return s.Opaque() && kubeconfig.ProgramAt(s.Block.Command) == "" && !strings.HasPrefix(name, "AWS_")
}

// learnUnknownValues tells p.echoes what a script or a wrapper may repeat, and p.Redact what was typed into command by mistake.
func (p *Probe) learnUnknownValues() {
	for i, arg := range p.Block.Args {
		if p.isUnknownArg(i) {
			p.echoes.AddArgument(arg)
		}
	}
	for _, variable := range p.Block.Env {
		if p.isUnknownVariable(variable.Name) {
			p.echoes.Add(variable.Value)
		}
	}
	if _, flags, found := strings.Cut(p.Block.Command, " -"); found && !strings.HasPrefix(flags, " ") {
		p.Redact.Add("-" + flags)
	}
}

// ShownBlock returns the exec block's arguments and env without the values that go to a script or a wrapper. It
// reports whether there were any.
func (p *Probe) ShownBlock() (args []string, env []authenticator.EnvVar, hidSome bool) {
	args, env = p.Redact.Words(p.Block.Args), slices.Clone(p.Block.Env)
	for i, arg := range p.Redact.Arguments(p.Block.Args) {
		if p.isUnknownArg(i) {
			args[i] = arg
		}
	}
	for i, variable := range env {
		if p.isUnknownVariable(variable.Name) {
			env[i].Value = p.Redact.All(variable.Value)
		}
	}
	return args, env, !slices.Equal(args, p.Block.Args) || !slices.Equal(env, p.Block.Env)
}
