// Package terminal reaches the person at the keyboard, whatever the standard streams are connected to.
package terminal

import (
	"errors"
	"os"

	"golang.org/x/term"
)

// ErrBackground means that the process has a terminal, but that a read from it would stop the process.
var ErrBackground = errors.New("the process is in the background")

// Is reports whether a stream is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Mixed reports whether two streams lead into one pipe or file, whose reader cannot tell them apart.
func Mixed(a, b any) bool {
	first, isFile := a.(*os.File)
	second, isFileToo := b.(*os.File)
	return isFile && isFileToo && sameFile(first, second) && !Is(first)
}
