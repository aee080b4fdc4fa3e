package awsprofile

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// section is a heading and the lines under it, as they were written.
type section struct {
	heading  string
	line     int
	settings []setting
	// badLine is the first line that the AWS CLI would refuse, or 0. It may be the heading's own.
	badLine int
}

type setting struct {
	name, value string
	// more holds the lines that continue the value.
	more []string
	path string
	line int
}

// parse splits text as Python's configparser does. Where that refuses the whole file, this marks one section. The
// first section has no heading, and stands for what comes before any.
func parse(path, text string) []section {
	sections := make([]section, 1)
	lastDepth, number := 0, 0
	for line := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")) {
		number++
		line = strings.TrimPrefix(line, "\ufeff") // Joining files leaves their byte order marks.
		unindented := strings.TrimLeftFunc(line, isSpace)
		content := strings.TrimRightFunc(unindented, isSpace)
		if content == "" || content[0] == '#' || content[0] == ';' {
			continue
		}
		current := &sections[len(sections)-1]
		depth := utf8.RuneCountInString(line[:len(line)-len(unindented)])
		if last := len(current.settings) - 1; last >= 0 && depth > lastDepth {
			current.settings[last].more = append(current.settings[last].more, content)
			continue
		}
		lastDepth = depth

		if end := strings.LastIndexByte(content, ']'); content[0] == '[' && end > 1 {
			sections = append(sections, section{heading: content[1:end], line: number})
		} else if separator := strings.IndexAny(content, "=:"); separator > 0 && len(sections) > 1 {
			current.settings = append(current.settings, setting{
				name:  strings.ToLower(strings.TrimRightFunc(content[:separator], isSpace)),
				value: strings.TrimLeftFunc(content[separator+1:], isSpace),
				path:  path, line: number,
			})
		} else if content[0] == '[' || content[len(content)-1] == ']' {
			// What follows a broken heading must not pass for the settings of the profile above.
			sections = append(sections, section{heading: strings.Trim(content, "[] "), line: number, badLine: number})
		} else if current.badLine == 0 {
			current.badLine = number
		}
	}
	return sections
}

// isSpace is Python's idea of white space, which takes in four separators that Go's leaves out.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f }
