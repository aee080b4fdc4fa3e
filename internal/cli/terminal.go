package cli

import (
	"errors"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/terminal"
)

// isCauseWanted reports whether doctor or the provider runs us. They want a failure's cause, and no person is watching.
func isCauseWanted() bool { return os.Getenv(problem.CauseVariable) != "" }

// terminalOpener returns a command's awscreds.Options.OpenTerminal. Questions go to the terminal itself, as the AWS
// CLI's do, because stdin may hold the caller's data.
func terminalOpener(cmd *cobra.Command) func() *awscreds.Terminal {
	return sync.OnceValue(func() *awscreds.Terminal {
		if isCauseWanted() || underPulumiPluginRun() {
			return nil
		}
		in, out, err := terminal.Open()
		switch {
		case err == nil:
			return &awscreds.Terminal{In: in, Out: out}
		case terminal.Is(cmd.InOrStdin()) && !errors.Is(err, terminal.ErrBackground):
			// Under setsid or su -c, a person is there although /dev/tty does not open.
			return &awscreds.Terminal{In: cmd.InOrStdin(), Out: cmd.ErrOrStderr()}
		}
		return nil
	})
}

// tokenTerminalOpener is terminalOpener for a token, whose client may have said whether we can ask a person.
func tokenTerminalOpener(cmd *cobra.Command, request authenticator.ExecRequest) func() *awscreds.Terminal {
	switch {
	case request.Interactive != nil && !*request.Interactive:
		return nil
	case request.Interactive != nil && underPulumiPluginRun() && !isCauseWanted():
		return func() *awscreds.Terminal { return &awscreds.Terminal{In: cmd.InOrStdin(), Out: cmd.ErrOrStderr()} }
	}
	return terminalOpener(cmd)
}

// underPulumiPluginRun reports whether `pulumi plugin run` started us. Pulumi then keeps the terminal, and relays what
// is typed to our stdin.
func underPulumiPluginRun() bool {
	return os.Getenv("PULUMI_RPC_TARGET") != "" && authenticator.ProgramName(os.Args[0]) == authenticator.PluginProgram
}
