package doctor

import (
	"strings"
	"unicode/utf8"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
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
func fitFix(label string, advice fix.Advice) (text string, whole bool) {
	const below = indent + "  "
	var rows []string
	for _, line := range advice.Lines {
		if line.Command == nil {
			rows = append(rows, line.Text)
		} else {
			rows = append(rows, line.Command.Fold(columns-len(below))...)
		}
	}
	sentence := ascii.Printable(label + advice.Sentence)
	for _, row := range rows {
		if row = below + ascii.PrintableLines(row); visibleWidth(row) > columns {
			return wrap(strings.TrimSuffix(sentence, ":"), indent, below), false
		}
		text += row + "\n"
	}
	return wrap(sentence, indent, below) + text, true
}
