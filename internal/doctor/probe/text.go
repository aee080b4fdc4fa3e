package probe

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// ShowLine makes any text one line that is fit to print.
func (p *Probe) ShowLine(text string) string {
	const mostCharacters = 1500
	return shorten(ascii.Printable(oneLine(p.Redact.Text(text))), mostCharacters)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// shorten keeps both ends of a long text, as an error is at one of them.
func shorten(text string, most int) string {
	if characters := []rune(text); len(characters) > most {
		return string(characters[:most/2]) + " … " + string(characters[len(characters)-most/2:])
	}
	return text
}

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}
