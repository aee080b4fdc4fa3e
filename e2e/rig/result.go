package rig

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
)

// Result is what the engine did, or plans to do.
type Result struct {
	Output
	Steps       []Step
	Diagnostics []apitype.DiagnosticEvent
}

// Step is one operation on one resource.
type Step struct {
	// Op is "same", "create", "update", "replace", "delete" and so on.
	Op, Type, Name string
	// Diffs names the properties that change.
	Diffs []string
}

func readResult(tb TB, output Output, eventLog string) Result {
	tb.Helper()
	result := Result{Output: output}
	events, err := os.ReadFile(eventLog)
	if output.ExitCode == 0 || !errors.Is(err, fs.ErrNotExist) {
		must(tb, err)
	}
	for line := range strings.Lines(string(events)) {
		var event apitype.EngineEvent
		must(tb, json.Unmarshal([]byte(line), &event))
		if step := event.ResourcePreEvent; step != nil {
			about := step.Metadata
			result.Steps = append(result.Steps, Step{Op: string(about.Op), Type: about.Type, Name: urn.URN(about.URN).Name(), Diffs: about.Diffs})
		} else if event.DiagnosticEvent != nil {
			result.Diagnostics = append(result.Diagnostics, *event.DiagnosticEvent)
		}
	}
	if output.ExitCode == 0 && len(result.Steps) == 0 {
		tb.Fatalf("rig: the engine reported no steps:\n%s", output)
	}
	return result
}

// Changes returns each resource that changes as "op Type name", sorted, as in "update Kubeconfig prod"
// or "replace kubernetes prod" for a provider. A replacement counts once. The stack itself, default
// providers and reads are left out.
func (r Result) Changes() []string {
	changes := []string{}
	for _, step := range r.Steps {
		kind := step.Type[strings.LastIndex(step.Type, ":")+1:]
		isDefaultProvider := strings.HasPrefix(step.Type, "pulumi:providers:") && strings.HasPrefix(step.Name, "default")
		if slices.Contains([]string{"create", "update", "replace", "delete"}, step.Op) && kind != "Stack" && !isDefaultProvider {
			changes = append(changes, step.Op+" "+kind+" "+step.Name)
		}
	}
	slices.Sort(changes)
	return slices.Compact(changes)
}

// ChangesOf is Changes for the resources of one name.
func (r Result) ChangesOf(name string) []string {
	r.Steps = slices.DeleteFunc(slices.Clone(r.Steps), func(step Step) bool { return step.Name != name })
	return r.Changes()
}

// Warnings returns the text of the warnings about the resources of one name.
func (r Result) Warnings(name string) string { return r.messages("warning", name) }

// Errors is Warnings for errors.
func (r Result) Errors(name string) string { return r.messages("error", name) }

// Notes is Warnings for what is only information.
func (r Result) Notes(name string) string { return r.messages("info", name) }

func (r Result) messages(severity, name string) string {
	var text strings.Builder
	for _, diagnostic := range r.Diagnostics {
		if diagnostic.Severity == severity && strings.HasSuffix(diagnostic.URN, "::"+name) {
			text.WriteString(diagnostic.Message)
		}
	}
	return text.String()
}
