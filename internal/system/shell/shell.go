// Package shell builds the commands that messages offer for pasting. Whatever a word holds, it stays one word of text.
//
// Commands are for a POSIX shell or, on Windows, in one of the forms that windows.go describes.
package shell

import (
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// Line is a command. Its String is ready to paste, and nothing may be added to the end of that.
type Line struct {
	words []string
	// env holds NAME=value pairs.
	env           []string
	discardOutput bool
}

// Command returns the line that runs a program, the first word, with the other words as its arguments.
func Command(words ...string) Line { return Line{}.Args(words...) }

// Args adds arguments.
func (l Line) Args(words ...string) Line {
	l.words = slices.Concat(l.words, words)
	return l
}

// Flag adds a flag with its value, unless that is empty. A value that could pass for a flag is joined to its own.
func (l Line) Flag(name, value string) Line { return l.Args(FlagWords(name, value)...) }

// FlagWords returns the words that Flag adds.
func FlagWords(name, value string) []string {
	switch {
	case value == "":
		return nil
	case value[0] == '-':
		return []string{name + "=" + value}
	}
	return []string{name, value}
}

// WithEnv gives the command variables, each as NAME=value. The user's shell keeps the values that it had.
func (l Line) WithEnv(pairs ...string) Line {
	l.env = slices.Concat(l.env, pairs)
	return l
}

// DiscardOutput throws away what the command prints on stdout, such as a token.
func (l Line) DiscardOutput() Line {
	l.discardOutput = true
	return l
}

func (l Line) String() string {
	if runtime.GOOS == "windows" {
		return l.ForWindows()
	}
	return strings.Join(l.wordsForPOSIX(), " ")
}

// Fold returns the command as rows that continue one another, each within width as far as breaking before a flag
// allows. On Windows there is one row, since cmd.exe and PowerShell continue a line in different ways.
func (l Line) Fold(width int) []string {
	if runtime.GOOS == "windows" {
		return []string{l.String()}
	}
	var pieces []string // Each is a flag with the words up to the next.
	for i, word := range l.wordsForPOSIX() {
		if i == 0 || word[0] == '-' {
			pieces = append(pieces, word)
		} else {
			pieces[len(pieces)-1] += " " + word
		}
	}
	const continued = ` \`
	rows := []string{pieces[0]}
	for _, piece := range pieces[1:] {
		last := &rows[len(rows)-1]
		if utf8.RuneCountInString(*last+" "+piece+continued) <= width {
			*last += " " + piece
		} else {
			*last += continued
			rows = append(rows, "  "+piece)
		}
	}
	return rows
}

// Unset returns what to paste to remove variables from the user's shell. Their names must be plain words. On Windows
// it is two lines, and each names the shell that it is for.
func Unset(names ...string) string {
	if runtime.GOOS == "windows" {
		return unsetOnWindows(names)
	}
	return "unset " + strings.Join(names, " ")
}

func (l Line) wordsForPOSIX() []string {
	words := mapped(l.words, quotePOSIX)
	if program := l.words[0]; words[0] == program && strings.Contains(program, "=") { // It would read as an assignment.
		words[0] = "'" + program + "'"
	}
	assignments := mapped(l.env, func(pair string) string {
		name, value, _ := strings.Cut(pair, "=")
		return name + "=" + quotePOSIX(value)
	})
	if slices.ContainsFunc(l.env, hasOddName) { // Only env can set a variable that the shell has no name for.
		assignments = append([]string{"env", "--"}, mapped(l.env, quotePOSIX)...)
	}
	if l.discardOutput {
		words = append(words, ">/dev/null")
	}
	return append(assignments, words...)
}

func quotePOSIX(word string) string {
	if ascii.MadeOf(word, ascii.Alphanumeric+"@%+=:,./_-") && word[0] != '=' { // zsh expands a word that starts with "=".
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// hasOddName reports whether the name in NAME=value is one that a shell's own syntax cannot assign to.
func hasOddName(pair string) bool {
	name, _, _ := strings.Cut(pair, "=")
	return !ascii.MadeOf(name, ascii.Alphanumeric+"_") || ascii.MadeOf(name[:1], ascii.Digits)
}

func mapped(words []string, change func(string) string) []string {
	changed := make([]string, len(words))
	for i, word := range words {
		changed[i] = change(word)
	}
	return changed
}
