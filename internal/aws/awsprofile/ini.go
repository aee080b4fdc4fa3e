package awsprofile

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// section is a heading and the lines under it, as they were written.
type section struct {
	heading string
	line    int
	// badLine is the first line that the AWS CLI would refuse, or 0. It may be the heading's own.
	badLine int
	// text runs from the heading's line to the end of the file. A token needs the settings of a few sections among
	// hundreds, so they are read from it on demand.
	text string
}

type setting struct {
	name, value string
	// more holds the lines that continue the value.
	more []string
	path string
	line int
}

// parse finds the sections. Where the AWS CLI refuses the whole file, this marks one section. The first has no heading,
// and stands for what comes before any.
func parse(text string) []section {
	sections := make([]section, 1, 1+strings.Count(text, "\n["))
	for l := range lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), 1) {
		switch current := &sections[len(sections)-1]; {
		case l.kind == headingLine:
			sections = append(sections, section{heading: l.content[1:strings.LastIndexByte(l.content, ']')], line: l.number, text: l.onward})
		case l.kind == brokenHeading: // What follows must not pass for the settings of the profile above.
			sections = append(sections, section{heading: strings.Trim(l.content, "[] "), line: l.number, badLine: l.number})
		case l.kind == badLine && current.badLine == 0:
			current.badLine = l.number
		}
	}
	return sections
}

// settings reads a section that has no bad line.
func (s section) settings(path string) (settings []setting) {
	for l := range lines(s.text, s.line) {
		switch {
		case l.kind == settingLine:
			separator := strings.IndexAny(l.content, separators)
			settings = append(settings, setting{
				name:  strings.ToLower(strings.TrimRightFunc(l.content[:separator], isSpace)),
				value: strings.TrimLeftFunc(l.content[separator+1:], isSpace),
				path:  path, line: l.number,
			})
		case l.kind == continuation:
			last := &settings[len(settings)-1]
			last.more = append(last.more, l.content)
		case l.number != s.line:
			return settings
		}
	}
	return settings
}

const separators = "=:"

type lineKind int

const (
	headingLine lineKind = iota
	settingLine
	continuation
	brokenHeading
	badLine
)

type line struct {
	kind   lineKind
	number int
	// content has no space around it, and onward is the text from this line on.
	content, onward string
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
			whole = strings.TrimPrefix(whole, "\ufeff") // Joining files leaves their byte order marks.
			unindented := strings.TrimLeftFunc(whole, isSpace)
			l.content = strings.TrimRightFunc(unindented, isSpace)
			depth := utf8.RuneCountInString(whole[:len(whole)-len(unindented)])
			switch content := l.content; {
			case content == "" || content[0] == '#' || content[0] == ';':
				continue
			case inValue && depth > lastDepth:
				l.kind, depth = continuation, lastDepth
			case content[0] == '[' && strings.LastIndexByte(content, ']') > 1:
				l.kind, inSection, inValue = headingLine, true, false
			case inSection && strings.IndexAny(content, separators) > 0:
				l.kind, inValue = settingLine, true
			case content[0] == '[' || content[len(content)-1] == ']':
				l.kind, inSection, inValue = brokenHeading, true, false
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
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
