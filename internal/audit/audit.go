// Package audit says which Kubernetes objects a Pulumi preview would delete, and what endangers those of a stack.
//
// In a preview it judges objects, not hazards. Each step that deletes an object or makes it anew lands in exactly one
// finding, and a step that no rule explains is cannot-tell. A loss of data fails whatever its cause. account.go walks the
// steps, and judge.go holds the order of the rules.
//
// It reads the JSON that Pulumi prints, one resource at a time, and nothing else: no file that the JSON names, no program
// and no network. Any value in an export could be a secret that --show-secrets has bared, so a report names resources,
// objects and fields, and quotes no address or identifier. The only messages that it repeats are eksauth's own.
package audit

import (
	"io"
	"time"
)

// PreviewCommand prints all that a preview's audit can use.
const PreviewCommand = "pulumi preview --json --show-sames --show-replacement-steps"

// Run audits a preview or a stack export. The age of a static token is measured against now.
func Run(input io.Reader, policy Policy, now time.Time) (report Report, err error) {
	planned, stored := newPreview(), newExport()
	kind, err := read(input, planned, stored)
	switch {
	case err != nil:
		return Report{}, err
	case kind == Preview:
		report = planned.report()
	default:
		report = stored.report(now)
	}
	policy.apply(&report)
	report.sort()
	return report, nil
}
