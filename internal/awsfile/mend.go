package awsfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// mend returns the file as UTF-8 that the SDK reads as it was meant. Its errors never quote a line, which may be a key.
func mend(data []byte) (string, error) {
	text := decode(data)
	if strings.Contains(text, "\x00") {
		return "", problem.New("it is not UTF-8 or UTF-16 text", "save it as UTF-8")
	}
	// Byte order marks, also from joining files; what copying from a web page adds; the end mark of DOS tools.
	for _, swap := range [][2]string{{"\ufeff", ""}, {"\u200b", ""}, {"\u00a0", " "}, {"\x1a", ""}} {
		text = strings.ReplaceAll(text, swap[0], swap[1])
	}
	if strings.Count(text, "\r") != strings.Count(text, "\r\n") {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	}

	lines := strings.Split(text, "\n")
	inSection := false
	for i, line := range lines {
		content := strings.TrimSpace(line)
		indented := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		var fault, fix string
		switch {
		case content == "" || content[0] == '#' || content[0] == ';':
		case content[0] == '[':
			heading, ok := mendHeading(line)
			if ok {
				lines[i], inSection = heading, true
			} else if !indented || !strings.Contains(content, "]") {
				fault, fix = "is not a whole heading", "write it as [profile name], alone on its line"
			}
		case !inSection:
			fault, fix = "comes before any heading", "put [default] or [profile name] above it, or start it with #"
		case !indented && !strings.ContainsAny(content, "=:"):
			fault, fix = "is not a setting", "write it as name = value, or start it with #"
		default:
			fault, fix = quoteFault(content)
			lines[i] = mendCommand(line)
		}
		if fault != "" {
			return "", problem.New(fmt.Sprintf("line %d %s", i+1, fault), fix)
		}
	}
	return strings.Join(lines, "\n"), nil
}

func quoteFault(setting string) (fault, fix string) {
	switch _, value, _ := splitSetting(setting); {
	case value == `"` || value == "'": // The SDK would panic.
		return "has a lone quote for a value", "give it a value, or remove the line"
	case strings.HasPrefix(value, "“") || strings.HasPrefix(value, "‘"):
		return "has typographic quotes around its value", "remove them"
	}
	return "", ""
}

// mendCommand protects a command whose first and last words are quoted, as the SDK strips a pair from around a value.
func mendCommand(line string) string {
	name, value, _ := strings.Cut(line, "=")
	value = strings.TrimSpace(value)
	if bare := unquote(value); strings.TrimSpace(name) == "credential_process" && bare != value && strings.Contains(bare, value[:1]) {
		return name + "= '" + value + "'"
	}
	return line
}

// mendHeading removes the quotes that the AWS CLI puts around a name with a space in it.
func mendHeading(line string) (string, bool) {
	heading := line
	if comment := strings.IndexAny(line, "#;"); comment >= 0 {
		heading = line[:comment]
	}
	inner, closed := strings.CutSuffix(strings.TrimSpace(heading), "]")
	if !closed {
		return "", false
	}
	kind, name, _ := strings.Cut(strings.TrimSpace(inner[1:]), " ")
	if bare := unquote(strings.TrimSpace(name)); bare != strings.TrimSpace(name) {
		return "[" + kind + " " + bare + "]", true
	}
	return line, true
}

// splitSetting reads a line's name and value as the SDK does.
func splitSetting(line string) (name, value string, ok bool) {
	separator := strings.IndexAny(line, "=:")
	if separator < 0 || strings.HasPrefix(strings.TrimSpace(line), "[") {
		return "", "", false
	}
	value = line[separator+1:]
	for _, comment := range []string{" #", " ;", "\t#", "\t;"} {
		value, _, _ = strings.Cut(value, comment)
	}
	return strings.ToLower(strings.TrimSpace(line[:separator])), unquote(strings.TrimSpace(value)), true
}

func unquote(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last]
	}
	return text
}

// decode reads UTF-16, known by its byte order mark or by the zero byte in a first character that is ASCII.
func decode(data []byte) string {
	var order binary.ByteOrder
	switch {
	case len(data) < 2 || len(data)%2 != 0:
		return string(data)
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}) || data[1] == 0:
		order = binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}) || data[0] == 0:
		order = binary.BigEndian
	default:
		return string(data)
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
