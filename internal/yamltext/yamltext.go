// Package yamltext says which text needs quotes in a kubeconfig. kubectl reads YAML 1.1, which takes an unquoted "no"
// for a boolean and "1_000" for a number, and then refuses the whole file.
package yamltext

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// IsPlain reports whether every YAML reader takes text without quotes, outside brackets, as that same text. It errs
// toward quotes. Users' state holds what it decided, so its answers are frozen.
func IsPlain(text string) bool {
	word := strings.ToLower(strings.TrimLeft(text, "-"))
	if !ascii.MadeOf(text, ascii.Alphanumeric+"-_./:=+@") || word == "" || strings.HasSuffix(text, ":") {
		return false
	}
	return ascii.MadeOf(word[:1], ascii.Lower+"/") && !isOldBoolean(word) && !slices.Contains([]string{"true", "false", "null"}, word)
}

// MayLoseItsQuotes reports whether text needs quotes that another tool may drop when it saves the file. PyYAML saves
// 012345678901, 1e3 and y with no quotes. Every library knows that a plain decimal number needs them.
func MayLoseItsQuotes(text string) bool {
	if ascii.MadeOf(text, ascii.Digits) {
		return text[0] == '0'
	}
	number := strings.ReplaceAll(text, "_", "")
	_, notFloat := strconv.ParseFloat(number, 64)
	_, isInteger := new(big.Int).SetString(number, 0)
	return notFloat == nil || isInteger || isOldBoolean(strings.ToLower(text))
}

// isOldBoolean reports whether a word in lower case is a boolean in YAML 1.1, and text in YAML 1.2.
func isOldBoolean(word string) bool {
	return slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, word)
}
