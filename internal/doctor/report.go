package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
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

	// advice is Fix with its commands still in words, for printing.
	advice fix.Advice
	// cause sums up a fault in words that hold for every context that has it. It is empty if Detail is such a text.
	cause string
	// endedLogin identifies the SSO login whose end is the fault, if it is. One new login cures all its contexts.
	endedLogin string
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
	checks := r.Checks
	if len(checks) > 1 && checks[0].ID == "config" && checks[0].Status == Fail { // Every other check needs that one.
		checks = []Check{checks[0], {Status: Skip, ID: fmt.Sprintf("%d more checks", len(checks)-1), Detail: checks[1].Detail}}
	}
	for _, check := range checks {
		fmt.Fprintf(&text, "%s  %-14s  %s\n%s", check.Status.label(colour), check.ID, check.Detail, indentFix(check.advice))
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// indent is as wide as a status and the space after it.
const indent = "      "

// indentFix sets a fix below its check.
func indentFix(advice fix.Advice) string {
	if advice.Sentence == "" {
		return ""
	}
	text := indent + "fix: " + advice.Sentence + "\n"
	for _, line := range advice.Lines {
		text += indent + "  " + line.String() + "\n" // A line break inside a command is part of a word, and gets no indent.
	}
	return ascii.PrintableLines(text)
}

const colourOff = "\x1b[0m"

func (s Status) label(colour bool) string {
	label := fmt.Sprintf("%-4s", s)
	if !colour {
		return label
	}
	return "\x1b[" + map[Status]string{OK: "32", Warn: "33", Fail: "1;31", Skip: "2"}[s] + "m" + label + colourOff
}

func found(status Status, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// because sets the cause, by which `doctor --all` groups contexts.
func (c Check) because(cause string) Check {
	c.cause = cause
	return c
}

// fix sets the fix: a sentence, then any commands.
func (c Check) fix(sentence string, commands ...shell.Line) Check {
	return c.advise(fix.Say(sentence, commands...))
}

func (c Check) advise(advice fix.Advice) Check {
	c.advice, c.Fix = advice, ascii.PrintableLines(advice.String())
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
