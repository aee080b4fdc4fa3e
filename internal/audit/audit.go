// Package audit says which Kubernetes workloads a Pulumi preview would lose, and what endangers those of a stack.
//
// It reads the JSON that Pulumi prints, one resource at a time, and nothing else: no file that the JSON names, no program
// and no network. Any value in that JSON could be a secret that --show-secrets has bared, so a report names resources,
// entries and fields, and quotes no address, identifier or message.
package audit

import (
	"io"
	"time"
)

// PreviewCommand prints all that a preview's audit can use.
const PreviewCommand = "pulumi preview --json --show-sames --show-replacement-steps"

// Run audits a preview or a stack export. The age of a static token is measured against now.
func Run(input io.Reader, now time.Time) (Report, error) {
	planned, stored := newPreview(), newExport()
	kind, err := read(input, planned, stored)
	switch {
	case err != nil:
		return Report{}, err
	case kind == Preview:
		return planned.report(), nil
	default:
		return stored.report(now), nil
	}
}
