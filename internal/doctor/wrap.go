package doctor

import (
	"runtime"
	"slices"
	"strings"
	"unicode/utf8"
)

// columns is the width that the text of a Survey fits in.
const columns = 120

// visibleWidth counts the characters of a line, less the codes that colour a status at its start.
func visibleWidth(line string) int {
	if _, rest, coloured := strings.Cut(line, colourOff); coloured {
		return len(Fail) + utf8.RuneCountInString(rest)
	}
	return utf8.RuneCountInString(line)
}

// wrap breaks a sentence into lines that fit. The first line starts with first, and each other one with rest.
func wrap(sentence, first, rest string) string {
	var text strings.Builder
	for left, prefix := []rune(strings.Join(strings.Fields(sentence), " ")), first; len(left) > 0; prefix = rest {
		end := min(len(left), columns-visibleWidth(prefix))
		for space := end; space > 0 && end < len(left); space-- { // A word that is longer than a line is cut.
			if left[space] == ' ' {
				end = space
				break
			}
		}
		text.WriteString(prefix + string(left[:end]) + "\n")
		left = []rune(strings.TrimPrefix(string(left[end:]), " "))
	}
	return text.String()
}

// fitFix sets a fix below its fault. If its commands cannot be made to fit and still be pasted, it leaves them out and
// reports that the fix is not whole.
func fitFix(label, fix string) (text string, whole bool) {
	sentence, commands, _ := strings.Cut(fix, "\n")
	// cmd.exe and PowerShell continue a line in different ways.
	if !strings.Contains(commands, "\n") && runtime.GOOS != "windows" {
		commands = foldCommand(commands)
	}
	commands = indentCommands(commands)
	if slices.ContainsFunc(strings.Split(commands, "\n"), func(line string) bool { return visibleWidth(line) > columns }) {
		return wrap(label+strings.TrimSuffix(sentence, ":"), indent, indent+"  "), false
	}
	return wrap(label+sentence, indent, indent+"  ") + commands, true
}

// foldCommand continues a long POSIX command on more lines. It breaks only before a flag, and never inside quotes.
func foldCommand(command string) string {
	const room, continuation = columns - len(indent+"  "), " \\\n  "
	var pieces []string
	var quote rune
	start := 0
	for i, c := range command {
		switch {
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"') && (i == 0 || command[i-1] != '\\'):
			quote = c
		case quote == 0 && strings.HasPrefix(command[i:], " -"):
			pieces, start = append(pieces, command[start:i]), i+1
		}
	}
	pieces = append(pieces, command[start:])
	folded, width := pieces[0], visibleWidth(pieces[0])
	for _, piece := range pieces[1:] {
		if width += 1 + visibleWidth(piece); width+len(" \\") > room {
			folded, width = folded+continuation+piece, len("  ")+visibleWidth(piece)
		} else {
			folded += " " + piece
		}
	}
	return folded
}
