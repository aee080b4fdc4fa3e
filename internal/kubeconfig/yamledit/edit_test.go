package yamledit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t testing.TB, text string) *Document {
	t.Helper()
	doc, err := Parse([]byte(text))
	require.NoError(t, err)
	return doc
}

func edited(t testing.TB, text string, edit func(root *Node)) string {
	t.Helper()
	doc := parse(t, text)
	edit(doc.Root)
	out, err := doc.Bytes()
	require.NoError(t, err, "editing:\n%s", text)
	return string(out)
}

func TestEditsTouchOnlyTheirOwnText(t *testing.T) {
	add := func(root *Node) {
		root.Ensure("l", List).Append(NewMap().Set("name", NewString("x")).Set("args", NewStrings([]string{"on"})))
	}
	set := func(root *Node) { root.Set("a", NewString("new")) }
	drop := func(root *Node) { root.Get("l").DeleteFunc(func(n *Node) bool { return n.Get("name").Text() == "x" }) }
	args := func(root *Node) { root.Set("a", NewStrings([]string{"--region", "r", "eks", "get", "json"})) }
	const item = "- name: x\n  args:\n  - \"on\""

	for name, c := range map[string]struct {
		in   string
		edit func(*Node)
		want string
	}{
		"empty file":          {"", add, "l:\n" + item + "\n"},
		"only a comment":      {"# mine", add, "# mine\nl:\n" + item + "\n"},
		"only a marker":       {"---\n", add, "---\nl:\n" + item + "\n"},
		"null list":           {"l: null # none\nz: 1\n", add, "l: # none\n" + item + "\nz: 1\n"},
		"omitted list":        {"l:\nz: 1\n", add, "l:\n" + item + "\nz: 1\n"},
		"no final newline":    {"l:\n- a", add, "l:\n- a\n" + item},
		"indented list":       {"l:\n    - a\n", add, "l:\n    - a\n    - name: x\n      args:\n          - \"on\"\n"},
		"CRLF":                {"l:\r\n- a\r\n", add, "l:\r\n- a\r\n- name: x\r\n  args:\r\n  - \"on\"\r\n"},
		"comments keep place": {"l:\n- a: 1\n  # b: 2\n# next\nz: 1\n", add, "l:\n- a: 1\n  # b: 2\n" + item + "\n# next\nz: 1\n"},
		"after block scalar":  {"l:\n- |\n  # text\n  more\nz: 1\n", add, "l:\n- |\n  # text\n  more\n" + item + "\nz: 1\n"},
		"repeated key":        {"k: 1\nl:\n- a\nk: 2\n", add, "k: 1\nl:\n- a\n" + item + "\nk: 2\n"},
		"repeated scalar":     {"a: 1\na: 2\n", set, "a: 1\na: new\n"},
		"kept empty lines":    {"l:\n- |+\n  text\n\nz: 1\n", add, "l:\n- |+\n  text\n\n" + item + "\nz: 1\n"},
		"open block, list":    {"l:\n- |\n  text", add, "l:\n" + item + "\n- |\n  text"},
		"open block, mapping": {"y: 1\nz: |\n  text", set, "y: 1\na: new\nz: |\n  text"},
		"flow list":           {"l: [é, b] # c\n", add, "l: [é, b, {name: x, args: [\"on\"]}] # c\n"},
		"compact JSON":        {`{"l":[1]}`, add, `{"l":[1,{"name":"x","args":["on"]}]}`},
		"JSON with tabs": {
			"\t{\n\t\"l\": []\n}\n", add,
			"\t{\n\t\"l\": [\n\t\t{\n\t\t\t\"name\": \"x\",\n\t\t\t\"args\": [\n\t\t\t\t\"on\"\n\t\t\t]\n\t\t}\n\t]\n}\n",
		},
		"scalar":            {"a:   'it''s'  # c\n", set, "a:   new  # c\n"},
		"folded scalar":     {"a: >- # c\n  one\n  two\nz: 1\n", set, "a: new\nz: 1\n"},
		"multi-line scalar": {"a: one\n  two # c\nz: 1\n", set, "a: new # c\nz: 1\n"},
		"omitted in flow":   {"{a, z: 1}", set, "{a: new, z: 1}"},
		"alias":             {"z: &v old\na: *v\n", set, "z: &v old\na: new\n"},
		"merged key":        {"z: &v {a: old}\n<<: *v\nq: 1\n", set, "z: &v {a: old}\n<<: *v\na: new\nq: 1\n"},
		"words in a list":   {"a:\n- eks # why\n- 'get'\n", args, "a:\n- --region\n- r\n- eks # why\n- 'get'\n- json\n"},
		"words in brackets": {"a: [ eks,  'get' ]\n", args, "a: [ --region, r, eks,  'get', json ]\n"},
		"middle item":       {"l:\n- a\n# about b\n- name: x # c\n\n- b\n", drop, "l:\n- a\n# about b\n\n- b\n"},
		"only item":         {"l: # c\n# d\n- name: x\nz: 1\n", drop, "l: [] # c\n# d\nz: 1\n"},
		"flow comment":      {"l: [a, # c\n  {name: x}]\n", drop, "l: [a # c\n  ]\n"},
		"key beside a dash": {"- a: 1\n  b: 2\n", func(root *Node) { root.Children()[0].Delete("a") }, "- b: 2\n"},
		"inherited key": {
			"z: &v {a: 1, b: 2}\nm:\n  <<: *v\n", func(root *Node) { root.Get("m").Delete("a") },
			"z: &v {a: 1, b: 2}\nm:\n  b: 2\n",
		},
		"anchor and alias alike": {
			"p: &v {a: 1}\nq: *v\nr: {<<: *v}\n", func(root *Node) { set(root.Get("p")); set(root.Get("q")); set(root.Get("r")) },
			"p: &v {a: new}\nq: *v\nr: {<<: *v}\n",
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, edited(t, c.in, c.edit)) })
	}
}

func TestAnEqualValueChangesNothing(t *testing.T) {
	doc := parse(t, "a: {k: 'v', l: [\"x\"]}\n")
	doc.Root.Set("a", parse(t, "l:\n- x\nk: v\n").Root)
	assert.False(t, doc.Changed())
}

func TestAnEditThatWouldReachAnAliasIsRefused(t *testing.T) {
	for name, edit := range map[string]func(*Node){
		"changed": func(root *Node) { root.Get("ours").Set("ca", NewString("new")) },
		"removed": func(root *Node) { root.Delete("ours") },
	} {
		t.Run(name, func(t *testing.T) {
			doc := parse(t, "first: 1\nours:\n  ca: &ca old\ntheirs: *ca\n")
			edit(doc.Root)
			_, err := doc.Bytes()
			require.ErrorIs(t, err, ErrShared)
			assert.ErrorContains(t, err, "line 3")
		})
	}
}

func TestAnEditThatWouldChangeANeighbourIsRefused(t *testing.T) {
	// A line break after this scalar would become part of it, and the order of the words is given.
	doc := parse(t, "a:\n- |\n  text")
	doc.Root.Set("a", NewStrings([]string{"text", "more"}))
	_, err := doc.Bytes()
	assert.ErrorContains(t, err, "line 3: the YAML here is laid out in a way that cannot be edited safely")
}

func TestAnEditWhoseTargetIsInDoubtIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"users: [a]\nb: 1\nusers: [c]\n": "line 3: repeats the key users of line 1",
		"users: [a]\n---\nusers: [c]\n":  "line 2: a second YAML document",
	} {
		doc := parse(t, text)
		doc.Root.Get("users").Append(NewString("x"))
		_, err := doc.Bytes()
		assert.ErrorContains(t, err, want)
	}
}

func TestManyEditsOnOneLongLine(t *testing.T) {
	list := func(value string) string {
		items := make([]string, 5000)
		for i := range items {
			items[i] = fmt.Sprintf(`{"n":"é%d","v":%q}`, i, value)
		}
		return `{"l":[` + strings.Join(items, ",") + `]}`
	}
	assert.Equal(t, list("new"), edited(t, list("old"), func(root *Node) {
		for _, item := range root.Get("l").Children() {
			item.Set("v", NewString("new"))
		}
	}))
}

func TestACopyAndItsOriginalAreEditedApart(t *testing.T) {
	doc := parse(t, "base: &b {k: [v]}\nm: {<<: *b}\n")
	early := doc.Root.Get("m").Clone()
	doc.Root.Get("m", "k").Append(NewString("w"))
	late := doc.Root.Get("m").Clone()
	late.Get("k").Append(NewString("x"))
	assert.JSONEq(t, `{"k":["v"]}`, early.JSON())
	assert.JSONEq(t, `{"k":["v","w"]}`, doc.Root.Get("m").JSON())
	assert.JSONEq(t, `{"k":["v","w","x"]}`, late.JSON())
}

func TestCopyingAndDecodingDoNotExpandAliases(t *testing.T) {
	root := parse(t, laughs(6, false)).Root // half a million values, expanded
	assert.Less(t, testing.AllocsPerRun(1, func() {
		var value any
		root.Assign(root.Clone())
		assert.NoError(t, root.Decode(&value))
	}), 1000.0)
}
