package shell

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// A Windows user may paste into cmd.exe or into PowerShell, and we cannot tell which. So a line takes the first of these
// forms that can hold its words:
//
//	kubectl config use-context "my team"               both shells read it alike
//	cmd /c "set AWS_PROFILE=ops&& eksauth login"       both read it alike, and the variable ends with that cmd.exe
//	& 'C:\My Tools\aws.exe' --version # in PowerShell  it names its shell, and cmd.exe refuses a line that starts with &

// Windows PowerShell 5.1 drops an empty argument, and a double quote within one, however it is written. PowerShell 7
// passes both on.

const powerShellLabel = " # in PowerShell"

// ForWindows is what String returns on Windows.
func (l Line) ForWindows() string {
	needsNoShell := len(l.env) == 0 && !l.discardOutput
	switch {
	case needsNoShell && isBare(l.words[0]) && all(l.words, fitsDoubleQuotes):
		return strings.Join(mapped(l.words, quoteForBothShells), " ")
	case all(l.words, isBare) && all(l.env, fitsSet):
		return l.inChildCmd()
	}
	return l.forPowerShell() + powerShellLabel
}

func all(words []string, test func(string) bool) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !test(word) })
}

// isBare reports whether both shells pass a word on as it is. PowerShell splits -a.b in two, and expands @a.
func isBare(word string) bool {
	return ascii.MadeOf(word, ascii.Alphanumeric+`@+=:./_-\`) && word[0] != '@' &&
		(word[0] != '-' || strings.HasPrefix(word, "--") || !strings.ContainsAny(word, ".:"))
}

// fitsDoubleQuotes reports whether a word means the same to both shells once it is in double quotes.
func fitsDoubleQuotes(word string) bool {
	return isBare(word) || word != "" && !strings.HasSuffix(word, `\`) &&
		!strings.ContainsAny(word, "\"“”„$`%!") && !strings.ContainsFunc(word, unicode.IsControl)
}

func quoteForBothShells(word string) string {
	if isBare(word) {
		return word
	}
	return `"` + word + `"`
}

// fitsSet reports whether NAME=value can follow cmd.exe's set with no quotes. An empty value would remove the variable.
func fitsSet(pair string) bool {
	return !hasOddName(pair) && ascii.MadeOf(pair, ascii.Alphanumeric+`@+=:./_-\ `) && !strings.HasSuffix(pair, "=")
}

func (l Line) inChildCmd() string {
	var inner string
	for _, pair := range l.env {
		inner += "set " + pair + "&& " // A space before && would be part of the value.
	}
	inner += strings.Join(l.words, " ")
	if l.discardOutput {
		inner += " >NUL"
	} else if strings.HasSuffix(inner, `\`) {
		inner += " " // PowerShell would double a backslash that stands before the closing quote.
	}
	return `cmd /c "` + inner + `"`
}

func (l Line) forPowerShell() string {
	run := "& " + strings.Join(mapped(l.words, func(word string) string {
		if isBare(word) {
			return word
		}
		return quotePowerShell(word)
	}), " ")
	if l.discardOutput {
		run += " >$null"
	}
	if len(l.env) == 0 {
		return run
	}
	// A variable that PowerShell sets outlives the command, so the line puts the old values back.
	var variables, values []string
	for _, pair := range l.env {
		name, value, _ := strings.Cut(pair, "=")
		variable := "$env:" + name
		if hasOddName(pair) {
			variable = "${env:" + strings.NewReplacer("`", "``", "{", "`{", "}", "`}").Replace(name) + "}"
		}
		variables, values = append(variables, variable), append(values, quotePowerShell(value))
	}
	return fmt.Sprintf("& { $old = %[1]s; try { %[1]s = %[2]s; %[3]s } finally { %[1]s = $old } }",
		strings.Join(variables, ", "), strings.Join(values, ", "), run)
}

// quotePowerShell doubles every character that ends a quoted string there, typographic quotes included.
func quotePowerShell(text string) string {
	return "'" + strings.NewReplacer("'", "''", "‘", "‘‘", "’", "’’", "‚", "‚‚", "‛", "‛‛").Replace(text) + "'"
}

func unsetOnWindows(names []string) string {
	return "$env:" + strings.Join(names, " = $env:") + " = $null" + powerShellLabel + "\n" +
		`set "` + strings.Join(names, `=" & set "`) + `=" & rem in cmd.exe`
}
