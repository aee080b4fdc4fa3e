package yamledit

import (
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
	cut, err := encodeLike([]byte("\xff\xfe"), []byte("a: hunter2"))
	require.NoError(t, err)
	for in, want := range map[string]string{
		"a: 1\nb: hunter2\xe9\n":        "line 2: the text is not valid UTF-8",
		"a: 1\nb: hunter2\x00\n":        "line 2: holds the control character U+0000",
		"a\x00:\x00":                    "save it as UTF-8",
		"\xff\xfe\x00\x00a\x00\x00\x00": "save it as UTF-8",
		string(cut[:len(cut)-1]):        "damaged or cut off",
		"a: 1\nb: *hunter2\n":           "line 2: an alias names no anchor",
		"a: 1\nb: \"hunter2":            "line 2: not valid YAML or JSON",
		"a:\n\tb: hunter2\n":            "no tab in indentation",
		"```yaml\na: hunter2\n```\n":    "line 1 has a Markdown fence",
		"a: 1\nb:\u00a0hunter2\nc: 1\n": "line 2 has a no-break space",
		"// c\n{\n\"a\": \"hunter2\"}":  "line 1 has a comment in a style",
		`{"hunter2": "\ud83d\ude00"}`:   "write the character itself",
		"a: hunter2: c":                 "line 1: not valid YAML or JSON",
		"a: {{ hunter2 }}\n":            "line 1: a list or mapping is used as a key",
		"a: 1\nb: !!int hunter2\n":      "line 2: the value does not fit its tag, !!int",
		"a: !!binary hunter2\n":         "line 1: the value does not fit its tag, !!binary",
		"a: hunter2\nb: .inf\n":         "line 2: b reads as a number that is not finite",
		"a: 1\n~: hunter2\n":            "line 2: a key is empty or null",
		"z: 0\na:\n  b: 1\n  c: 2\n  d: [3]\n   e: hunter2\nf: 4\n": "line 6: not valid YAML or JSON",
		"<<: hunter2\n": "line 1: the merge key",
	} {
		_, err := Parse([]byte(in))
		require.Error(t, err, in)
		assert.Contains(t, problem.Text(err), want)
		assert.NotContains(t, problem.Text(err), "hunter2")
	}
}

func TestOddTextIsReadWithAFaultOrAWarning(t *testing.T) {
	for in, want := range map[string]struct{ fault, warning string }{
		"a: 0\na: 1\n":                      {warning: "line 2: repeats the key of line 1"},
		"a: 1\n\ufeffb: 2\n":                {warning: "line 2: holds a stray byte-order mark"},
		"a: 1\n---\nb: 2\n":                 {warning: "line 2: a second YAML document"},
		"---\na: 1\n---\n@\n":               {warning: "line 3: a second YAML document"},
		"  a: 1\n\nb: 2\n":                  {warning: "line 3: a second YAML document"},
		"{a: 1}\n] @\n":                     {warning: "line 2: a second YAML document"},
		"a: .inf\na: 1\n":                   {warning: "line 2: repeats"},
		"a: 1\n---\n":                       {},
		"a: !!binary MQ==\n":                {},
		"a: 1\n# b\n\t# c\n":                {fault: "line 3: not valid YAML"},
		"a: 1\nb: |\n  # c\n  \t# d\n  e\n": {},
		"a: 1\nb: [\n# c\n\t# d\n]\n":       {},
		"\t{\"a\": 1}":                      {fault: "line 1: not valid YAML"},
	} {
		doc := parse(t, in)
		assert.Equal(t, "1", doc.Root.Get("a").Text(), in)
		for i, got := range [][]error{doc.Faults, doc.Warnings} {
			if want := []string{want.fault, want.warning}[i]; want == "" {
				assert.Empty(t, got, in)
			} else if assert.Len(t, got, 1, in) {
				assert.ErrorContains(t, got[0], want)
			}
		}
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
	const deep, expands, many = "nested more than 100 deep", "aliases expand to more than 16 MiB", "more than 2 million values"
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
		"values in brackets":  {"[" + strings.Repeat("a,", MaxValues) + "a]", many, true},
		"values in a block":   {"%YAML 1.1\n---\n? k\n:\n" + strings.Repeat("- a\n", MaxValues+1), many, true},
		"values by aliases":   {"a: &a [" + strings.Repeat("x,", 2000) + "]\nb: [" + strings.Repeat("*a,", 1000) + "]", many, false},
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

func TestAWindowsPathInDoubleQuotesIsNamed(t *testing.T) {
	for _, path := range []string{`C:\Users\ann\aws.exe`, `C:\Program Files\Amazon\aws.exe`} {
		_, err := Parse([]byte("kind: Config\ncommand: \"" + path + "\"\n"))
		assert.Contains(t, problem.Hint(err), "put a Windows path in single quotes", path)
	}
}
