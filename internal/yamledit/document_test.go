package yamledit

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestTheEncodingIsKept(t *testing.T) {
	for name, c := range map[string]struct{ in, want string }{
		"UTF-8 mark": {"\xef\xbb\xbfa: é\r\n", "\xef\xbb\xbfa: é\r\nb: c\r\n"},
		"UTF-16 LE":  {"\xff\xfea\x00:\x00 \x00\xe9\x00", "\xff\xfea\x00:\x00 \x00\xe9\x00\n\x00b\x00:\x00 \x00c\x00"},
		"UTF-16 BE":  {"\xfe\xff\x00a\x00:\x00 \x00\xe9", "\xfe\xff\x00a\x00:\x00 \x00\xe9\x00\n\x00b\x00:\x00 \x00c"},
		"CR alone":   {"a: é\r", "a: é\rb: c\r"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.want, edited(t, c.in, func(root *Node) {
				assert.Equal(t, "é", root.Get("a").Text())
				root.Set("b", NewString("c"))
			}))
		})
	}
}

func TestBadTextGetsItsCauseAndQuotesNoValue(t *testing.T) {
	cut := encoding{mark: "\xff\xfe", utf16: binary.LittleEndian}.encode([]byte("a: hunter2"))
	for in, want := range map[string]string{
		"a: 1\nb: hunter2\xe9\n":        "line 2: the text is not valid UTF-8",
		"a: 1\nb: hunter2\x00\n":        "line 2: holds the control character U+0000",
		"a: 1\n\ufeffb: hunter2\n":      "line 2: holds a stray byte-order mark",
		"a\x00:\x00":                    "UTF-16 with no byte-order mark",
		"\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32",
		string(cut[:len(cut)-1]):        "damaged or cut off",
		"a: 1\nb: *hunter2\n":           "line 2: an alias names no anchor",
		"a: 1\nb: \"hunter2":            "line 2: not valid YAML or JSON",
		"a:\n\tb: hunter2\n":            "no tab in indentation",
		"```yaml\na: hunter2\n```\n":    "line 1 has a Markdown fence",
		"a: 1\nb:\u00a0hunter2\nc: 1\n": "line 2 has a no-break space",
		"// c\n{\n\"a\": \"hunter2\"}":  "line 1 has a comment in a style",
		`{"hunter2": "\ud83d\ude00"}`:   "write the character itself",
		"a: hunter2: c":                 "line 1: not valid YAML or JSON",
		"hunter2: 1\nhunter2: 2\n":      "line 2: repeats the key of line 1",
		"a: 1\n---\nb: hunter2\n":       "line 2: a second YAML document",
		"a: {{ hunter2 }}\n":            "line 1: a list or mapping is used as a key",
		"<<: hunter2\n":                 "line 1: the merge key",
	} {
		_, err := Parse([]byte(in))
		require.Error(t, err, in)
		assert.Contains(t, problem.Text(err), want)
		assert.NotContains(t, problem.Text(err), "hunter2")
	}
}

func laughs(levels int, block bool) string {
	text := "a0: &a0 lol\n"
	for i := 1; i <= levels; i++ {
		items := strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9)
		if items = " [" + items + "]"; block {
			items = strings.Repeat(fmt.Sprintf("\n- *a%d", i-1), 9)
		}
		text += fmt.Sprintf("a%d: &a%d%s\n", i, i, items)
	}
	return text
}

func stairs(depth int) string {
	var text strings.Builder
	for i := range depth {
		text.WriteString(spaces(i) + "k:\n")
	}
	return text.String()
}

func brackets(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

func TestLimits(t *testing.T) {
	const deep, expands = "nested more than 100 deep", "aliases expand to more than 16 MiB"
	for name, c := range map[string]struct {
		text, want string
		early      bool // found before the text is parsed
	}{
		"size":                {"# " + strings.Repeat("x", MaxSize), "larger than 16 MiB", false},
		"brackets":            {brackets(MaxDepth + 1), deep, true},
		"many brackets":       {strings.Repeat("[", 20000), deep, true},
		"indentation":         {stairs(MaxDepth + 1), deep, true},
		"dashes":              {strings.Repeat("- ", MaxDepth+1) + "x", deep, true},
		"depth through alias": {"a: &a " + brackets(60) + "\nb: " + strings.Replace(brackets(60), "[]", "[*a]", 1), deep, false},
		"flow aliases":        {laughs(12, false), expands, true},
		"block aliases":       {laughs(12, true), expands, true},
		"one large anchor":    {"a: &a " + strings.Repeat("x", 1<<16) + "\nb: [" + strings.Repeat("*a,", 300) + "]", expands, true},
		"alias of itself":     {"a: &a [*a]", expands, false},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := Parse([]byte(c.text))
			require.ErrorIs(t, err, ErrLimit)
			require.ErrorContains(t, err, c.want)
			if c.early {
				assert.ErrorContains(t, scanLimits([]byte(c.text)), c.want)
			}
		})
	}
}

func TestTextAtTheLimitsIsRead(t *testing.T) {
	noise := strings.Repeat("[", 200)
	for _, text := range []string{
		brackets(MaxDepth), stairs(MaxDepth), laughs(6, false), laughs(6, true),
		"a: '" + noise + "'\nb: x" + noise + "\n  " + noise + "\nc: |\n  " + noise + "\n# " + noise,
	} {
		require.NoError(t, scanLimits([]byte(text)))
		parse(t, text)
	}
}

func TestAnEditMayNotPassTheLimits(t *testing.T) {
	doc := parse(t, "a: 1\n")
	doc.Root.Set("b", parse(t, brackets(MaxDepth)).Root)
	_, err := doc.Bytes()
	assert.ErrorIs(t, err, ErrLimit)
}

func TestDecode(t *testing.T) {
	type inner struct {
		Args []string `json:"args,omitempty"`
	}
	type outer struct {
		Name  string         `json:"name"`
		Flag  bool           `json:"flag"`
		Inner *inner         `json:"inner"`
		Rest  map[string]any `json:"rest"`
	}
	var got outer
	text := "base: &b {name: 007, flag: yes}\n<<: *b\ninner: {args: [a]}\nrest: {k: [v]}\n"
	require.NoError(t, parse(t, text).Root.Decode(&got))
	assert.Equal(t, outer{"007", true, &inner{[]string{"a"}}, map[string]any{"k": []any{"v"}}}, got)

	err := parse(t, "name: a\ninner:\n  args: hunter2\n").Root.Decode(&got)
	assert.EqualError(t, err, "line 3: inner.args must be a list, not text")
}
