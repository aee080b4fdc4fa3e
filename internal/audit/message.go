package audit

import (
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// Message is a warning or an error that a preview gave for one of eksauth's own resources. With --json, Pulumi shows
// it nowhere else.
type Message struct {
	URN      urn    `json:"urn"`
	Severity string `json:"severity"`
	Text     string `json:"text"`
}

func ourMessage(d diagnostic) (Message, bool) {
	const longest = 2000
	kind := d.URN.kind()
	if !strings.HasPrefix(kind, "eksauth:") && kind != "pulumi:providers:eksauth" || d.Severity != "warning" && d.Severity != "error" {
		return Message{}, false
	}
	text := withoutRefusedValue(strings.TrimPrefix(d.Message, d.Severity+": "))
	if len(text) > longest {
		text = text[:strings.LastIndex(text[:longest], " ")+1] + "..."
	}
	text = new(secret.Redactor).Text(strings.Join(strings.Fields(text), " "))
	return Message{URN: d.URN, Severity: d.Severity, Text: text}, true
}

// withoutRefusedValue drops the value from the engine's "property P value {V} has a problem", since it may be a secret.
func withoutRefusedValue(text string) string {
	start, end := strings.Index(text, " value {"), strings.LastIndex(text, "} has a problem")
	if start < 0 || end < start {
		return text
	}
	return text[:start] + text[end+1:]
}
