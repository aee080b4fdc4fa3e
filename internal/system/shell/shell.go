// Package shell builds the commands that messages offer for pasting. Whatever a word holds, it stays one word of text.
//
// Commands are for a POSIX shell or, on Windows, for PowerShell.
package shell

import (
	"runtime"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// Line is a command, ready to paste.
type Line string

// Command returns the line that runs a program, the first word, with the other words as its arguments.
func Command(words ...string) Line { return command(runtime.GOOS == "windows", words) }

// Args adds arguments.
func (l Line) Args(words ...string) Line {
	for _, word := range words {
		l += " " + Line(quote(runtime.GOOS == "windows", word))
	}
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

// WithEnv runs the command with variables, each given as NAME=value.
func (l Line) WithEnv(pairs ...string) Line { return withEnv(runtime.GOOS == "windows", l, pairs) }

func (l Line) String() string { return string(l) }

func command(powerShell bool, words []string) Line {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = quote(powerShell, word)
	}
	switch program := words[0]; {
	case powerShell && quoted[0] != program:
		quoted[0] = "& " + quoted[0]
	case !powerShell && quoted[0] == program && strings.Contains(program, "="): // It would read as an assignment.
		quoted[0] = "'" + program + "'"
	}
	return Line(strings.Join(quoted, " "))
}

func withEnv(powerShell bool, l Line, pairs []string) Line {
	var front string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		switch isName := ascii.MadeOf(name, ascii.Alphanumeric+"_") && !ascii.MadeOf(name[:1], ascii.Digits); {
		case powerShell:
			front += "Set-Item -LiteralPath " + quote(true, "Env:"+name) + " '" + escapePowerShell(value) + "'; "
		case isName:
			front += name + "=" + quote(false, value) + " "
		default: // Only env can set a variable that the shell has no name for.
			return command(false, append([]string{"env", "--"}, pairs...)) + " " + l
		}
	}
	return Line(front) + l
}

func quote(powerShell bool, word string) string {
	switch {
	case powerShell && ascii.MadeOf(word, ascii.Alphanumeric+`+=:./_-\`),
		// zsh expands a word that starts with "=".
		!powerShell && ascii.MadeOf(word, ascii.Alphanumeric+"@%+=:,./_-") && word[0] != '=':
		return word
	case powerShell:
		return "'" + escapePowerShell(word) + "'"
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// escapePowerShell doubles every character that ends a quoted string there, typographic quotes included.
func escapePowerShell(text string) string {
	return strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text)
}
