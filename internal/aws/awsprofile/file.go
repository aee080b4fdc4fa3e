package awsprofile

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// File is one INI file. One that is missing has no sections. It is never changed, so copies can share its parts.
type File struct {
	Path string
	// Skipped is why a file that is there was not read. The AWS CLI takes such a file for an empty one.
	Skipped error

	sections []section
	// byHeading holds the last section under each heading. byOddName holds the last that names a thing in any other
	// spelling than the plain [kind name], such as with quotes.
	byHeading map[string]*section
	byOddName map[sectionName]*section
	// hiding lists the sections that have hidden headings, and garbled those whose own heading is not UTF-8.
	hiding, garbled []*section
	// isRefused is hasFault, worked out on first use, since it reads every section.
	isRefused func() bool
	digest    func() [sha256.Size]byte
}

func newFile(path, text string) File {
	f := File{Path: path, sections: parse(text)}
	f.byHeading, f.byOddName = make(map[string]*section, len(f.sections)), map[sectionName]*section{}
	for i := range f.headed() {
		s := &f.headed()[i]
		s.repeats, f.byHeading[s.heading] = f.byHeading[s.heading], s
		if name, ok := nameIn(s.heading); ok && !name.isSpeltPlainlyIn(s.heading) {
			f.byOddName[name] = s
		}
		if len(s.hidden) > 0 {
			f.hiding = append(f.hiding, s)
		}
		if !isUTF8(s.heading) {
			f.garbled = append(f.garbled, s)
		}
	}
	f.isRefused = sync.OnceValue(f.hasFault)
	f.digest = sync.OnceValue(func() [sha256.Size]byte { return sha256.Sum256([]byte(text)) })
	return f
}

// Digest returns a hash of the file's text, or "" if there is no file.
func (f File) Digest() string {
	if f.digest == nil {
		return ""
	}
	return fmt.Sprintf("%x", f.digest())
}

// Section returns the settings under a heading, with those of [DEFAULT], or nil if the file has no such heading.
func (f File) Section(heading string) (Settings, error) {
	own, err := f.ownSettings(heading)
	if own == nil || err != nil || heading == inherited {
		return nil, err
	}
	defaults, err := f.ownSettings(inherited)
	return defaults.With(own), err
}

// inherited is the heading whose settings every other section of its file starts with.
const inherited = "DEFAULT"

// ownSettings returns the settings under a heading. The AWS CLI refuses a repeated heading or setting. Either is what a
// copied or lost heading leaves behind, so it is taken only where it cannot change who signs.
func (f File) ownSettings(heading string) (Settings, error) {
	if heading == "" {
		return nil, nil
	}
	var joined Settings
	sections := f.under(heading)
	for i, section := range sections {
		own, err := f.settingsOf(section)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			joined = own
			continue
		}
		for _, s := range section.settings(f.Path) {
			if earlier, repeated := joined[s.name]; repeated && earlier.value != s.value {
				return nil, f.twoValues(earlier, s)
			}
		}
		if !sameSigner(joined, own) {
			return nil, atLine(f.Path, section.line, fmt.Sprintf("repeats the heading of line %d, with other settings for who signs", sections[0].line),
				"give one of the two another name, or put their settings under one heading")
		}
		maps.Copy(joined, own)
	}
	return joined, nil
}

func (f File) settingsOf(section *section) (Settings, error) {
	if section.badLine != 0 {
		return nil, f.fault(*section)
	}
	own := Settings{}
	var repeat error
	for _, s := range section.settings(f.Path) {
		if earlier, repeated := own[s.name]; repeated && earlier.value != s.value {
			return nil, f.twoValues(earlier, s)
		} else if repeated && repeat == nil {
			repeat = atLine(f.Path, s.line, fmt.Sprintf("repeats the setting of line %d", earlier.line), lostHeadingFix)
		}
		own[s.name] = s
	}
	if repeat != nil && !sameSigner(own, nil) {
		return nil, repeat
	}
	return own, nil
}

const lostHeadingFix = "remove one of them, or put back the heading that belongs between them"

func (f File) twoValues(first, second setting) error {
	return problem.New(fmt.Sprintf("%s: lines %d and %d give one setting two values", f.Path, first.line, second.line), lostHeadingFix)
}

// under returns the sections that have a heading, in order.
func (f File) under(heading string) (sections []*section) {
	for s := f.byHeading[heading]; s != nil; s = s.repeats {
		sections = append(sections, s)
	}
	slices.Reverse(sections)
	return sections
}

func (f File) headed() []section { return f.sections[min(1, len(f.sections)):] }

// fault words a section's bad line. It never quotes the line, which may be a key.
func (f File) fault(s section) error {
	switch s.line {
	case 0:
		return atLine(f.Path, s.badLine, "comes before any heading", "put [default] or [profile name] above it, or start it with #")
	case s.badLine:
		return atLine(f.Path, s.badLine, "is not a whole heading", "write it as [profile name], alone on its line")
	}
	return atLine(f.Path, s.badLine, "is not a setting", "write it as name = value, or start it with #")
}

// brokenOutline returns the first fault after which it is not known whose settings follow.
func (f File) brokenOutline() error {
	for _, s := range f.sections {
		if s.badLine != 0 && (s.line == 0 || s.line == s.badLine) {
			return f.fault(s)
		}
	}
	return nil
}

func atLine(path string, line int, cause, fix string) error {
	return problem.New(fmt.Sprintf("%s: line %d %s", path, line, cause), fix)
}
