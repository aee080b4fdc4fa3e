package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// Status is the outcome of a check.
type Status string

// A warning is a fault that does not stop kubectl today. A skip says why the check was not made.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
	Skip Status = "skip"
)

// Check is one step on kubectl's path. Its JSON form is promised to users.
type Check struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	// Detail says what was seen.
	Detail string `json:"detail"`
	// Fix says what to do. Commands and code in it stand on lines of their own.
	Fix string `json:"fix"`
}

// Report holds every check, in the order that kubectl would meet its fault.
type Report struct {
	Checks []Check `json:"checks"`
}

// Failed reports whether any check failed.
func (r Report) Failed() bool {
	_, failed := r.First(Fail)
	return failed
}

// First returns the first check with the status.
func (r Report) First(status Status) (Check, bool) {
	if i := slices.IndexFunc(r.Checks, func(c Check) bool { return c.Status == status }); i >= 0 {
		return r.Checks[i], true
	}
	return Check{}, false
}

// firstFault returns the first failure, or else the first warning.
func (r Report) firstFault() (Check, bool) {
	if check, failed := r.First(Fail); failed {
		return check, true
	}
	return r.First(Warn)
}

// WriteText writes the report for a person to read.
func (r Report) WriteText(w io.Writer, colour bool) error {
	var text strings.Builder
	for _, check := range r.Checks {
		fmt.Fprintf(&text, "%s  %-14s  %s\n%s", check.Status.label(colour), check.ID, check.Detail, indentFix(check.Fix))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// indentFix sets a fix below its check. A line break inside a command's quoted word is part of that word, and gets no indent.
func indentFix(fix string) string {
	const indent = "      "
	if fix == "" {
		return ""
	}
	sentence, _, _ := strings.Cut(fix, "\n")
	text := []rune(indent + "fix: " + sentence)
	quoted := false
	for _, c := range fix[len(sentence):] {
		if previous := text[len(text)-1]; c == '\'' {
			quoted = !quoted && previous != '\\' && !unicode.IsLetter(previous) // After a letter it is an apostrophe.
		}
		if text = append(text, c); c == '\n' && !quoted {
			text = append(text, []rune(indent+"  ")...)
		}
	}
	return string(text) + "\n"
}

func (s Status) label(colour bool) string {
	label := fmt.Sprintf("%-4s", s)
	if !colour {
		return label
	}
	return "\x1b[" + map[Status]string{OK: "32", Warn: "33", Fail: "1;31", Skip: "2"}[s] + "m" + label + "\x1b[0m"
}

func found(status Status, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// fix sets the fix: a sentence, then any commands.
func (c Check) fix(lines ...string) Check {
	c.Fix = strings.Join(lines, "\n")
	return c
}

// firstFew lists names, and counts those past the first few.
func firstFew(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
