package doctor

import (
	"fmt"
	"io"
	"slices"
	"strings"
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
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Status == Fail })
}

// WriteText writes the report for a person to read.
func (r Report) WriteText(w io.Writer, colour bool) error {
	const indent = "      "
	var text strings.Builder
	for _, check := range r.Checks {
		status := fmt.Sprintf("%-4s", check.Status)
		if colour {
			status = "\x1b[" + check.Status.colour() + "m" + status + "\x1b[0m"
		}
		fmt.Fprintf(&text, "%s  %-14s  %s\n", status, check.ID, check.Detail)
		if check.Fix != "" {
			text.WriteString(indent + "fix: " + strings.ReplaceAll(check.Fix, "\n", "\n"+indent+"  ") + "\n")
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// colour returns the status's ANSI graphics code.
func (s Status) colour() string {
	return map[Status]string{OK: "32", Warn: "33", Fail: "1;31", Skip: "2"}[s]
}

func found(status Status, format string, args ...any) Check {
	return Check{Status: status, Detail: fmt.Sprintf(format, args...)}
}

// fix sets the fix: a sentence, then any commands.
func (c Check) fix(lines ...string) Check {
	c.Fix = strings.Join(lines, "\n")
	return c
}
