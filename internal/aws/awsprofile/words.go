package awsprofile

import (
	"errors"
	"strings"
)

// SplitPOSIX splits text into words as Python's shlex does. That is a shell's quoting and nothing else of a shell,
// except that between double quotes a backslash escapes only a double quote or a backslash.
func SplitPOSIX(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	inWord, escaped := false, false
	for _, c := range []byte(text) {
		switch {
		case escaped:
			if quote == '"' && c != '"' && c != '\\' {
				word.WriteByte('\\')
			}
			word.WriteByte(c)
			escaped = false
		case c == '\\' && quote != '\'':
			inWord, escaped = true, true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			inWord, quote = true, c
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words, inWord = append(words, word.String()), false
				word.Reset()
			}
		default:
			inWord = true
			word.WriteByte(c)
		}
	}
	if quote != 0 || escaped {
		return nil, errors.New("a quote is not closed, or a backslash ends the line")
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}
