package doctor

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// In double quotes, YAML and JSON read a backslash as the start of an escape. So "C:\tools\aws.exe" loads, but with a
// tab and a bell in it. These are the characters that such escapes make, and the letters that they are made from.
const (
	escapedCharacters = "\x00\a\b\t\n\v\f\r\x1b\u0085\u00a0\u2028\u2029"
	escapeLetters     = "0abtnvfreN_LP"
)

// isSpoiltPath reports whether a value was a Windows path before its backslashes were read as escapes.
func isSpoiltPath(value string) bool {
	value = strings.TrimRight(value, "\n") // A block scalar ends with one.
	hasDrive := len(value) > 2 && value[1] == ':' && unicode.IsLetter(rune(value[0]))
	isProgram := slices.Contains([]string{".exe", ".cmd", ".bat"}, strings.ToLower(path.Ext(value)))
	return strings.ContainsAny(value, escapedCharacters) && (hasDrive || isProgram || strings.HasPrefix(value, `\`))
}

// unspoil returns a spoilt path as it was typed.
func unspoil(value string) string {
	var typed strings.Builder
	if strings.HasPrefix(value, `\`) { // A network path starts with two.
		typed.WriteByte('\\')
	}
	for _, c := range value {
		if i := slices.Index([]rune(escapedCharacters), c); i >= 0 {
			typed.WriteString(`\` + escapeLetters[i:i+1])
		} else {
			typed.WriteRune(c)
		}
	}
	return typed.String()
}

func spoiltPathFault(p *probe.Probe, status Status, field, value string) Check {
	return found(status, "%s is a Windows path in double quotes, where each backslash starts an escape, so kubectl reads control characters into it", field).
		because("a Windows path is in double quotes").
		fix(fmt.Sprintf("write it in single quotes, as '%s', or double each backslash", strings.ReplaceAll(unspoil(p.Redact.Text(value)), "'", "''")))
}

// findSpoiltPath looks through the context's other paths. The command check looks at the exec block's command.
func findSpoiltPath(p *probe.Probe, status Status) (Check, bool) {
	user := p.User.Value
	fields := [][2]string{
		{"certificate-authority", p.Cluster.Value.CertificateAuthority},
		{"client-certificate", user.ClientCertificate}, {"client-key", user.ClientKey}, {"tokenFile", user.TokenFile},
	}
	if user.Exec != nil {
		for _, arg := range p.Redact.Words(user.Exec.Args) {
			fields = append(fields, [2]string{"one of the exec block's args", arg})
		}
		for _, variable := range user.Exec.Env {
			fields = append(fields, [2]string{"the exec block's " + variable.Name, p.Redact.Value(variable.Name, variable.Value)})
		}
	}
	for _, field := range fields {
		if isSpoiltPath(field[1]) {
			return spoiltPathFault(p, status, field[0], field[1]), true
		}
	}
	return Check{}, false
}
