package ascii

import (
	"strconv"
	"strings"
)

// Printable writes each character that cannot be printed as an escape, such as \x1b. A text from a file or from the
// network then cannot steer a terminal, or pass for a line of its own.
func Printable(text string) string { return escape(text, "") }

// PrintableLines is Printable for a text whose line ends and tabs are meant.
func PrintableLines(text string) string { return escape(text, "\n\t") }

func escape(text, kept string) string {
	var escaped strings.Builder
	for _, c := range text {
		if strconv.IsGraphic(c) || strings.ContainsRune(kept, c) {
			escaped.WriteRune(c)
		} else {
			escaped.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return escaped.String()
}
