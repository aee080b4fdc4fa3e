package audit

import "strings"

type diagnostic struct {
	URN      urn    `json:"urn"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// outcome is what tells whether a preview ran to its end.
type outcome struct {
	// summary is Pulumi's count of each operation, and listed our own count of the steps.
	summary, listed map[string]int

	// replacesProtected and deletesProtected say why it failed, if protect is the cause.
	failed, replacesProtected, deletesProtected bool
	firstFailure                                urn
	// wroteToStderr and reachedResource are for neverStarted.
	wroteToStderr, reachedResource bool
}

func (o *outcome) addStep(s step) {
	o.listed[s.Op]++
	o.reachedResource = o.reachedResource || s.URN.kind() != stackType && s.Op != "refresh"
}

func (o *outcome) addDiagnostic(d diagnostic) {
	o.wroteToStderr = o.wroteToStderr || d.Severity == "info#err"
	if d.Severity != "error" {
		return
	}
	o.failed = true
	o.replacesProtected = o.replacesProtected || strings.Contains(d.Message, "marked for protection")
	o.deletesProtected = o.deletesProtected || strings.Contains(d.Message, "it is protected")
	if o.firstFailure == "" {
		o.firstFailure = d.URN
	}
}

// showsSames reports whether the steps include those of the unchanged resources.
func (o *outcome) showsSames() bool {
	if len(o.summary) == 0 {
		return o.listed["same"] > 1 // The stack's own step is always there.
	}
	return o.listed["same"] >= o.summary["same"]
}

// neverStarted reports whether the language host refused the program, as YAML's does for a wrong type. It prints why
// by itself, so the JSON has no error. The one resource that is the same is then the stack.
func (o *outcome) neverStarted() bool {
	return o.wroteToStderr && !o.reachedResource && o.summary["same"] <= 1
}

// disagrees reports whether the summary counts other changes than the steps show.
func (o *outcome) disagrees() bool {
	for _, op := range []string{"create", "update", "replace", "delete"} {
		if len(o.summary) > 0 && o.summary[op] != o.listed[op] {
			return true
		}
	}
	return false
}

// failure returns the finding for a preview that failed. It does not quote the error, which can hold whatever a program
// or a plugin printed.
func (o *outcome) failure() (f Finding, failed bool) {
	const seeWhy = "run `pulumi preview` to see the error"
	const liftProtect = "lift protect only when audit reports no other failure, and you mean to delete what it lists"
	failure := sentence{words: "the preview failed"}
	if o.firstFailure != "" {
		failure = sentence{"the preview failed at %s", []mention{o.firstFailure}}
	}
	because := func(how string, fix ...string) (Finding, bool) {
		return finding(Fail, previewFailed, "%s"+how, fix...).about(failure), true
	}
	switch {
	case o.deletesProtected:
		return because(", because it would delete a protected resource",
			"if you renamed that resource or gave it another parent, add an alias for the old one", "otherwise, "+liftProtect)
	case o.replacesProtected:
		return because(", because it would replace or delete a protected resource", liftProtect)
	case o.failed, o.neverStarted():
		return because(", so it does not show all that an update would do", seeWhy)
	case len(o.listed) == 0 && len(o.summary) == 0:
		return because(" before its first step: it has neither steps nor a summary", seeWhy)
	case o.disagrees():
		return because(" or was edited: its steps and its summary count different changes", "preview again, and give audit the whole output")
	}
	return Finding{}, false
}
