// Package problem holds the errors that users read: one line for the cause, and a hint for the fix.
package problem

import (
	"errors"
	"fmt"
)

type hinted struct {
	cause error
	hint  string
}

func (h *hinted) Error() string { return h.cause.Error() }
func (h *hinted) Unwrap() error { return h.cause }

// New returns an error that says cause and carries hint.
func New(cause, hint string) error {
	return &hinted{cause: errors.New(cause), hint: hint}
}

// WithHint attaches a hint to err. The hint survives wrapping with %w.
func WithHint(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return &hinted{cause: err, hint: fmt.Sprintf(format, args...)}
}

// Hint returns the outermost hint in err's chain, or "".
func Hint(err error) string {
	if h, ok := errors.AsType[*hinted](err); ok {
		return h.hint
	}
	return ""
}

// Text joins the cause and the hint, for places that show a single string.
func Text(err error) string {
	if hint := Hint(err); hint != "" {
		return err.Error() + "; " + hint
	}
	return err.Error()
}

// Field is a fault in one named input.
type Field struct {
	// Path names the input as the schema does, such as "roleArn".
	Path  string
	Cause string
	Fix   string
	// Assumes names the other inputs that the finding rests on. While one of them is not known
	// yet, the finding does not stand.
	Assumes []string
}

// Fields collects faults, so that a user learns of all of them at once.
type Fields []Field

// Add records a fault. Neither text may quote the input's value, which can be a secret.
func (f *Fields) Add(path, cause, fix string, assumes ...string) {
	*f = append(*f, Field{Path: path, Cause: cause, Fix: fix, Assumes: assumes})
}

// AddError records err, if it is not nil, as a fault at path, with its hint as the fix.
func (f *Fields) AddError(path string, err error, assumes ...string) {
	if err != nil {
		f.Add(path, err.Error(), Hint(err), assumes...)
	}
}
