package cli

import (
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// isTerminal reports whether one of a command's streams is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// promptInput returns the command's stdin if a person is at it, and otherwise nil.
func promptInput(cmd *cobra.Command) io.Reader {
	if stdin := cmd.InOrStdin(); isTerminal(stdin) {
		return stdin
	}
	return nil
}
