package yamledit

import "bytes"

func isBreak(c byte) bool { return c == '\n' || c == '\r' }
func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// lineEnd returns the line end that text uses first.
func lineEnd(text []byte) string {
	i := bytes.IndexAny(text, "\r\n")
	switch {
	case i < 0 || text[i] == '\n':
		return "\n"
	case bytes.HasPrefix(text[i:], []byte("\r\n")):
		return "\r\n"
	}
	return "\r"
}

func lineAt(text []byte, offset int) int {
	end := lineEnd(text)
	return 1 + bytes.Count(text[:offset], []byte(end[len(end)-1:]))
}

func endOfLine(text []byte, offset int) int {
	for offset < len(text) && !isBreak(text[offset]) {
		offset++
	}
	return offset
}

// nextLine returns the offset at which the line after that of offset starts.
func nextLine(text []byte, offset int) int {
	if offset = endOfLine(text, offset); bytes.HasPrefix(text[offset:], []byte("\r\n")) {
		offset++
	}
	return min(offset+1, len(text))
}
