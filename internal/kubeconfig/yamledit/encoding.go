package yamledit

import (
	"bytes"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// DecodeText returns data as UTF-8 with no byte-order mark.
func DecodeText(data []byte) ([]byte, error) {
	text, _, err := transform.Append(unicode.BOMOverride(transform.Nop), make([]byte, 0, len(data)), data)
	return text, err
}

// encodeLike returns text under the byte-order mark that original has, if any.
func encodeLike(original, text []byte) ([]byte, error) {
	for _, marked := range []encoding.Encoding{
		unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if mark, _ := marked.NewEncoder().Bytes(nil); bytes.HasPrefix(original, mark) {
			return marked.NewEncoder().Bytes(text)
		}
	}
	return text, nil
}
