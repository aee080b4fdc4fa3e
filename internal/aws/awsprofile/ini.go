package awsprofile

import (
	"cmp"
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
	// hidden lists the headings among its lines that do not count, and that have settings under them which choose a signer.
	hidden []hiddenHeading
	// headless marks the lines before the first heading, if a setting among them chooses a signer.
	headless bool
	// repeats is the nearest section above that has the same heading, or nil.
	repeats *section
}

// hiddenHeading is a heading that is commented out, or indented so that it continues a value.
type hiddenHeading struct {
	heading string
	line    int
	// splits is unset if no setting comes before it in its section, as when it is an old name of that very profile.
	splits bool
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
	var lastHidden hiddenHeading
	lastSettingLine := 0
	for l := range lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), 1) {
		switch current := &sections[len(sections)-1]; l.kind {
		case headingLine:
			lastHidden = hiddenHeading{}
			sections = append(sections, section{heading: l.content[1:strings.LastIndexByte(l.content, ']')], line: l.number, text: l.onward})
		case brokenHeading: // What follows must not pass for the settings of the profile above.
			sections = append(sections, section{heading: strings.Trim(l.content, "[] "), line: l.number, badLine: l.number})
		case badLine:
			current.badLine = cmp.Or(current.badLine, l.number)
			if name, _, _ := strings.Cut(l.content, "="); current.line == 0 && choosesSigner(strings.ToLower(strings.TrimSpace(name))) {
				current.headless = true
			}
		case comment, continuation:
			if heading, found := headingIn(l.content); found {
				lastHidden = hiddenHeading{heading, l.number, lastSettingLine > current.line}
			}
		default:
			if lastSettingLine = l.number; lastHidden.line != 0 && choosesSigner(l.setting().name) {
				current.hidden, lastHidden = append(current.hidden, lastHidden), hiddenHeading{}
			}
		}
	}
	return sections
}

// headingIn returns the heading that a comment or a continued value consists of.
func headingIn(content string) (heading string, found bool) {
	rest, opens := strings.CutPrefix(strings.TrimLeft(content, "#; \t"), "[")
	heading, rest, closes := strings.Cut(rest, "]")
	rest = strings.TrimSpace(rest)
	return heading, opens && closes && (rest == "" || rest[0] == '#' || rest[0] == ';')
}

// settings reads a section that has no bad line.
func (s section) settings(path string) (settings []setting) {
	for l := range lines(s.text, s.line) {
		switch {
		case l.kind == settingLine:
			next := l.setting()
			next.path = path
			settings = append(settings, next)
		case l.kind == continuation:
			last := &settings[len(settings)-1]
			last.more = append(last.more, l.content)
		case l.kind != comment && l.number != s.line:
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
	comment
	brokenHeading
	badLine
)

type line struct {
	kind   lineKind
	number int
	// content has no space around it, and onward is the text from this line on.
	content, onward string
}

// setting splits a line that has a separator.
func (l line) setting() setting {
	separator := strings.IndexAny(l.content, separators)
	return setting{
		name:  strings.ToLower(strings.TrimRightFunc(l.content[:separator], isSpace)),
		value: strings.TrimLeftFunc(l.content[separator+1:], isSpace),
		line:  l.number,
	}
}

// lines says what Python's configparser takes each line for, but for blank lines.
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
			case content == "":
				continue
			case content[0] == '#' || content[0] == ';':
				l.kind, depth = comment, lastDepth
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
