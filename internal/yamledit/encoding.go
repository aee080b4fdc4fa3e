package yamledit

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const saveAsUTF8 = "save the file as UTF-8"

type byteOrder interface {
	binary.ByteOrder
	binary.AppendByteOrder
}

// encoding is how a file was saved.
type encoding struct {
	mark  string    // the byte-order mark, if any
	utf16 byteOrder // nil for UTF-8
}

func detectEncoding(data []byte) (encoding, error) {
	starts := func(mark string) bool { return bytes.HasPrefix(data, []byte(mark)) }
	switch {
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return encoding{}, problem.New("the text is UTF-32, which kubectl cannot read", saveAsUTF8)
	case starts("\xef\xbb\xbf"):
		return encoding{mark: "\xef\xbb\xbf"}, nil
	case starts("\xff\xfe"):
		return encoding{mark: "\xff\xfe", utf16: binary.LittleEndian}, nil
	case starts("\xfe\xff"):
		return encoding{mark: "\xfe\xff", utf16: binary.BigEndian}, nil
	case len(data) >= 4 && (data[0] == 0) != (data[1] == 0) && (data[2] == 0) != (data[3] == 0):
		return encoding{}, problem.New("the text looks like UTF-16 with no byte-order mark, which kubectl cannot read", saveAsUTF8)
	}
	return encoding{}, nil
}

// decodeText returns data as UTF-8 with no byte-order mark. It refuses what encode could not restore.
func decodeText(data []byte) ([]byte, encoding, error) {
	enc, err := detectEncoding(data)
	if err != nil {
		return nil, enc, err
	}
	text := data[len(enc.mark):]
	if enc.utf16 != nil {
		units := make([]uint16, len(text)/2)
		for i := range units {
			units[i] = enc.utf16.Uint16(text[2*i:])
		}
		text = []byte(string(utf16.Decode(units)))
		if !bytes.Equal(enc.encode(text), data) {
			return nil, enc, problem.New("the text starts as UTF-16 but is damaged or cut off", "restore the file from a copy, or "+saveAsUTF8)
		}
	}
	return text, enc, checkCharacters(text)
}

// checkCharacters finds what the YAML library would refuse without saying where.
func checkCharacters(text []byte) error {
	for i := 0; i < len(text); {
		if c := text[i]; c >= ' ' && c < 0x7f || c == '\t' || isBreak(c) {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			return problem.New(fmt.Sprintf("line %d: the text is not valid UTF-8", lineAt(text, i)), saveAsUTF8)
		case r < 0xa0 && r != 0x85, r == 0xfffe, r == 0xffff:
			return problem.New(fmt.Sprintf("line %d: holds the control character %U", lineAt(text, i), r), "remove it")
		case r == 0xfeff:
			return problem.New(fmt.Sprintf("line %d: holds a stray byte-order mark", lineAt(text, i)), "remove it")
		}
		i += size
	}
	return nil
}

func (e encoding) encode(text []byte) []byte {
	if e.utf16 == nil {
		return append([]byte(e.mark), text...)
	}
	data := append(make([]byte, 0, 2+2*len(text)), e.mark...)
	for _, unit := range utf16.Encode(bytes.Runes(text)) {
		data = e.utf16.AppendUint16(data, unit)
	}
	return data
}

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
