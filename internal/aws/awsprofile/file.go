package awsprofile

import (
	"crypto/sha256"
	"fmt"
)

// File is one INI file. One that is missing has no sections. It is never changed, so copies can share its parts.
type File struct {
	Path string
	// Skipped is why a file that is there was not read. The AWS CLI takes such a file for an empty one.
	Skipped error

	byHeading map[string]section
	// byOddName holds the last section that names a thing in any other spelling than the plain [kind name], such as with quotes.
	byOddName map[sectionName]section
	inherited []section
	// nonUTF8Heading is the line of a heading that is not UTF-8, or 0.
	nonUTF8Heading int
	digest         func() [sha256.Size]byte
}

// inherited is the heading whose settings every other section of its file starts with.
const inherited = "DEFAULT"

// section is a heading and the lines under it. The zero value stands for one that is not there.
type section struct {
	heading string
	line    int
	// text runs from the heading's line to the end of the file. A token needs the settings of a few sections among
	// hundreds, so they are read from it on demand.
	text string
}

// Digest returns a hash of the file's text, or "" if there is no file.
func (f File) Digest() string {
	if f.digest == nil {
		return ""
	}
	return fmt.Sprintf("%x", f.digest())
}

// Section returns the settings under a heading, with those of [DEFAULT], or nil if the file has no such heading.
func (f File) Section(heading string) Settings { return f.settings(f.byHeading[heading]) }

func (f File) settings(s section) Settings {
	if s.line == 0 {
		return nil
	}
	settings := Settings{}
	for _, defaults := range f.inherited {
		defaults.addTo(settings, f.Path)
	}
	s.addTo(settings, f.Path)
	return settings
}

func (s section) addTo(settings Settings, path string) {
	var current setting
	for l := range lines(s.text, s.line) {
		switch {
		case l.number == s.line:
			continue
		case l.kind == settingLine:
			current = l.setting()
			current.path = path
		case l.kind == continuation:
			current.more = append(current.more, l.content)
		default:
			return
		}
		settings[current.name] = current
	}
}
