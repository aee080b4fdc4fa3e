package fix

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// Advice is a fix: a sentence, and the lines below it. The zero value says nothing.
type Advice struct {
	Sentence string
	Lines    []Line
}

// Line is a command to paste, or else one line of text or code. A command may hold line breaks, inside its quotes.
type Line struct {
	Command *shell.Line
	Text    string
}

func (l Line) String() string {
	if l.Command != nil {
		return l.Command.String()
	}
	return l.Text
}

// Say returns advice whose sentence is the first line of text. Any other lines, and then the commands, go below it.
func Say(text string, commands ...shell.Line) Advice {
	sentence, rest, _ := strings.Cut(text, "\n")
	advice := Advice{Sentence: sentence}
	for line := range strings.Lines(rest) {
		advice.Lines = append(advice.Lines, Line{Text: strings.TrimSuffix(line, "\n")})
	}
	for _, command := range commands {
		advice.Lines = append(advice.Lines, Line{Command: &command})
	}
	return advice
}

// After puts words before the sentence.
func (a Advice) After(words string) Advice { return Advice{words + a.Sentence, a.Lines} }

// Then puts more advice below.
func (a Advice) Then(more Advice) Advice {
	return Advice{a.Sentence, slices.Concat(a.Lines, []Line{{Text: more.Sentence}}, more.Lines)}
}

func (a Advice) String() string {
	text := a.Sentence
	for _, line := range a.Lines {
		text += "\n" + line.String()
	}
	return text
}
