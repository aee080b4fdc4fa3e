package awsprofile

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// parse finds a file's sections. It fails at the first line for which the AWS CLI refuses the file, and never quotes
// that line, which may hold a key.
func parse(path, text string) (File, error) {
	p := parser{lastLine: map[string]int{}, lastInheritedLine: map[string]int{}, file: File{
		Path:      path,
		byHeading: make(map[string]section, strings.Count(text, "\n[")+1),
		byOddName: map[sectionName]section{},
		digest:    sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256([]byte(text)) }),
	}}
	for l := range lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), 1) {
		var err error
		switch l.kind {
		case headingLine:
			err = p.addSection(l)
		case settingLine:
			err = p.addSetting(l)
		case continuation:
			err = p.checkContinuation(l)
		case badLine:
			err = p.explain(l)
		}
		if err != nil {
			return File{}, err
		}
	}
	return p.file, nil
}

type parser struct {
	file File
	// section and setting are the ones that are being read.
	section section
	setting setting
	// lastLine has the line on which each setting was last seen. [DEFAULT] is counted apart, since it may be repeated.
	lastLine, lastInheritedLine map[string]int
}

func (p *parser) addSection(l line) error {
	s, f := section{heading: l.heading(), line: l.number, text: l.onward}, &p.file
	p.section = s
	if s.heading == inherited {
		f.inherited = append(f.inherited, s)
		return nil
	}
	if earlier, repeated := f.byHeading[s.heading]; repeated {
		return atLine(f.Path, s.line, fmt.Sprintf("repeats the heading of line %d", earlier.line),
			"give one of the two another name, or put their settings under one heading")
	}
	f.byHeading[s.heading] = s
	if name, ok := nameIn(s.heading); ok && !name.isSpeltPlainlyIn(s.heading) {
		f.byOddName[name] = s
	}
	if f.nonUTF8Heading == 0 && !utf8.ValidString(s.heading) {
		f.nonUTF8Heading = s.line
	}
	return nil
}

func (p *parser) addSetting(l line) error {
	p.setting = l.setting()
	lastLine, start := p.lastLine, p.section.line
	if p.section.heading == inherited {
		lastLine, start = p.lastInheritedLine, 0
	}
	if earlier := lastLine[p.setting.name]; earlier > start {
		return atLine(p.file.Path, l.number, fmt.Sprintf("repeats the setting of line %d", earlier),
			"remove one of them, or put back the heading that belongs between them")
	}
	lastLine[p.setting.name] = l.number
	return nil
}

// checkContinuation allows only name = value below a setting with no value, such as `s3 =`, which starts a block.
func (p *parser) checkContinuation(l line) error {
	if p.setting.value != "" || strings.Contains(l.content, "=") {
		return nil
	}
	return atLine(p.file.Path, l.number, fmt.Sprintf("is indented under line %d, but is not a setting", p.setting.line),
		"indent the two lines alike, or write it as name = value")
}

func (p *parser) explain(l line) error {
	switch {
	case strings.Contains(l.content, "\x00"):
		return notUTF8(p.file.Path, l.number)
	case strings.HasPrefix(l.content, "[") || strings.HasSuffix(l.content, "]"):
		return atLine(p.file.Path, l.number, "is not a whole heading", "type it again as [profile name], alone on its line")
	case p.section.line == 0:
		return atLine(p.file.Path, l.number, "comes before any heading", "put [default] or [profile name] above it, or start it with #")
	}
	return atLine(p.file.Path, l.number, "is not a setting", "write it as name = value, or start it with #")
}

func atLine(path string, line int, cause, fix string) error {
	return problem.New(fmt.Sprintf("%s: line %d %s", path, line, cause), fix)
}
