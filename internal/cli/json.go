package cli

import (
	"encoding/json"
	"io"
)

// writeJSON prints a command's result under --json.
func writeJSON(out io.Writer, result any) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
