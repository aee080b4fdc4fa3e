package awsprofile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// maxFileBytes is over fifty times a config file of a thousand profiles.
const maxFileBytes = 16 << 20

// File is one INI file. One that is missing has no sections.
type File struct {
	Path string
	// Skipped is why a file that is there was not read. The AWS CLI takes such a file for an empty one.
	Skipped  error
	sections []section
}

// ReadFile reads the file at path. It fails only if the content is not text, or is too long.
func ReadFile(path string) (File, error) {
	file := File{Path: path}
	info, err := os.Stat(path)
	switch {
	case err != nil || info.Mode()&fs.ModeCharDevice != 0:
		// In a container, HOME is often a folder that the user cannot even enter.
		return file, nil
	case !info.Mode().IsRegular():
		return file.skip(errors.New(path + " is not a plain file")), nil
	case info.Size() > maxFileBytes:
		return file, problem.New(path+" is over the limit of 16 MiB", "check that it is an AWS config or credentials file")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return file.skip(err), nil
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		return file, problem.New(path+" is not UTF-8 text, or UTF-16 with a byte order mark", "save it as UTF-8")
	}
	file.sections = parse(string(text))
	return file, nil
}

func (f File) skip(cause error) File {
	f.Skipped = problem.WithHint(fmt.Errorf("reading the AWS settings: %w", cause),
		"make it a file that you can read, or name another in AWS_CONFIG_FILE or AWS_SHARED_CREDENTIALS_FILE")
	return f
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

// ownSettings joins the sections with one heading. The AWS CLI refuses any repeat; we do if it is ambiguous.
func (f File) ownSettings(heading string) (Settings, error) {
	var own Settings
	for _, section := range f.headed() {
		if section.heading != heading || heading == "" {
			continue
		}
		if section.badLine != 0 {
			return nil, f.fault(section)
		}
		if own == nil {
			own = Settings{}
		}
		for _, s := range section.settings(f.Path) {
			if earlier, repeated := own[s.name]; repeated && earlier.value != s.value {
				return nil, problem.New(fmt.Sprintf("%s: lines %d and %d give one setting two values", f.Path, earlier.line, s.line),
					"remove one of them")
			}
			own[s.name] = s
		}
	}
	return own, nil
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
