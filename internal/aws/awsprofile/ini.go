package awsprofile

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

type lineKind int

const (
	headingLine lineKind = iota
	settingLine
	continuation
	badLine
)

type line struct {
	kind   lineKind
	number int
	// content has no space around it, and onward is the text from this line on.
	content, onward string
	// separator is the index of the = or : in the content of a setting.
	separator int
}

// heading returns what is between the brackets of a heading.
func (l line) heading() string { return l.content[1:strings.LastIndexByte(l.content, ']')] }

// setting splits a line that has a separator.
func (l line) setting() setting {
	name := strings.TrimRightFunc(l.content[:l.separator], isSpace)
	if utf8.ValidString(name) { // ToLower would hide that it is not.
		name = strings.ToLower(name)
	}
	return setting{name: name, value: strings.TrimLeftFunc(l.content[l.separator+1:], isSpace), line: l.number}
}

// lines says what Python's configparser takes each line for, but for blank lines and comments.
func lines(text string, firstNumber int) iter.Seq[line] {
	return func(yield func(line) bool) {
		var inSection, inValue bool
		lastDepth := 0
		for number := firstNumber; text != ""; number++ {
			l := line{number: number, onward: text}
			var whole string
			whole, text, _ = strings.Cut(text, "\n")
			unindented := strings.TrimLeftFunc(whole, isSpace)
			l.content = strings.TrimRightFunc(unindented, isSpace)
			depth := utf8.RuneCountInString(whole[:len(whole)-len(unindented)])
			l.separator = strings.IndexFunc(l.content, func(r rune) bool { return r == '=' || r == ':' })
			switch content := l.content; {
			case content == "" || content[0] == '#' || content[0] == ';':
				continue
			case inValue && depth > lastDepth:
				l.kind, depth = continuation, lastDepth
			case content[0] == '[' && strings.LastIndexByte(content, ']') > 1:
				l.kind, inSection, inValue = headingLine, true, false
			case inSection && l.separator > 0:
				l.kind, inValue = settingLine, true
			default:
				l.kind = badLine
			}
			if lastDepth = depth; !yield(l) {
				return
			}
		}
	}
}

// isSpace is Python's idea of white space, which takes in four separators that Go's leaves out.
func isSpace(r rune) bool {
	return (r <= ' ' || r >= utf8.RuneSelf) && (unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f)
}
