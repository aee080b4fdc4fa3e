package yamledit

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// writer makes YAML as people type it, with comments, blank lines and mixed styles.
type writer struct {
	*rand.Rand
	keys int
}

func (w *writer) key() string {
	w.keys++
	return fmt.Sprintf(pick(w.Rand, "k%d", "é%d", `"k %d"`), w.keys)
}

func (w *writer) flow(depth int) string {
	if depth == 0 || w.IntN(2) == 0 {
		return pick(w.Rand, "a", "日本", "two words", `"q\"#]"`, "'it''s'", "12", "null", "!!str x", `""`)
	}
	isMap := w.IntN(2) == 0
	parts := make([]string, w.IntN(4))
	for i := range parts {
		if parts[i] = w.flow(depth - 1); isMap {
			parts[i] = w.key() + ": " + parts[i]
		}
	}
	if isMap {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, pick(w.Rand, ", ", ",")) + "]"
}

func (w *writer) block(depth int, indent string, isList bool) string {
	var lines []string
	for i := range 1 + w.IntN(3) {
		if i > 0 && w.IntN(4) == 0 {
			lines = append(lines, pick(w.Rand, "", "# note: [", indent+"# note"))
		}
		head, comment := indent+w.key()+":", pick(w.Rand, "", "", " # c", "  ")
		if isList {
			head = indent + "-"
		}
		switch choice := w.IntN(6); {
		case depth > 0 && choice < 3 && isList:
			lines = append(lines, head+" "+strings.TrimLeft(w.block(depth-1, indent+"  ", choice == 0), " "))
		case depth > 0 && choice < 2:
			lines = append(lines, head+comment, w.block(depth-1, indent+pick(w.Rand, "", "  "), true))
		case depth > 0 && choice < 3:
			lines = append(lines, head+comment, w.block(depth-1, indent+pick(w.Rand, " ", "    "), false))
		case choice == 3:
			lines = append(lines, head+pick(w.Rand, "", " |-\n"+indent+"        a\n"+indent+"        # b", " one\n"+indent+"        two"))
		default:
			lines = append(lines, head+" "+w.flow(2)+comment)
		}
	}
	return strings.Join(lines, "\n")
}

func randomText(t *testing.T, r *rand.Rand) string {
	text := (&writer{Rand: r}).block(3, "", false)
	if r.IntN(4) == 0 {
		text = style{json: true, newline: "\n", step: "\t", space: " "}.flow(parse(t, text).Root, "", r.IntN(2) == 0)
	} else {
		text = pick(r, "", "---\n", "# head\n") + text
	}
	return strings.ReplaceAll(text+pick(r, "", "\n", "\n\n"), "\n", pick(r, "\n", "\r\n"))
}

func randomValue(r *rand.Rand, depth int) *Node {
	switch choice := r.IntN(4); {
	case depth > 0 && choice == 0:
		return NewList(randomValue(r, depth-1), randomValue(r, depth-1))
	case depth > 0 && choice == 1:
		return NewMap().Set("p", randomValue(r, depth-1)).Set("<<", randomValue(r, depth-1))
	}
	return NewString(pick(r, "v", "", "no", "1e3", "a: b", "- x", "#", "é\n\u2028\x00😀", "--flag", "https://h:1/", "~", "*a"))
}

// randomCollection walks down from n, and returns where it stopped and the way there.
func randomCollection(r *rand.Rand, n *Node) (found *Node, path []int) {
	for len(n.Children()) > 0 && r.IntN(4) > 0 {
		i := r.IntN(len(n.Children()))
		if n.Children()[i].Kind() < List {
			break
		}
		n, path = n.Children()[i], append(path, i)
	}
	return n, path
}

func addTo(r *rand.Rand, n *Node) {
	if n.Kind() == List {
		n.Append(randomValue(r, 2))
	} else {
		n.Set("added", randomValue(r, 2))
	}
}

func randomEdit(r *rand.Rand, root *Node) {
	n, _ := randomCollection(r, root)
	if len(n.Children()) == 0 || r.IntN(3) == 0 {
		addTo(r, n)
		return
	}
	if child := pick(r, n.Children()...); r.IntN(2) == 0 {
		child.Assign(randomValue(r, 2))
	} else if n != root {
		n.DeleteFunc(func(other *Node) bool { return other == child })
	}
}

// requireMeans checks text against want with the library's own decoder, not with Equal.
func requireMeans(t *testing.T, want *Node, text string) {
	t.Helper()
	var a, b any
	require.NoError(t, yaml.Unmarshal([]byte(want.JSON()), &a))
	require.NoError(t, yaml.Unmarshal([]byte(text), &b))
	require.Equal(t, a, b, text)
}

func TestRandomEditsOfOrdinaryTextAreNeverRefused(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 1))
		var want *Node
		out := edited(t, randomText(t, r), func(root *Node) {
			for range 1 + r.IntN(4) {
				randomEdit(r, root)
			}
			want = root
		})
		requireMeans(t, want, out)
	}
}

func TestAddingThenRemovingGivesBackTheBytes(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 2))
		text := randomText(t, r)
		var path []int
		added := edited(t, text, func(root *Node) {
			var n *Node
			n, path = randomCollection(r, root)
			addTo(r, n)
		})
		require.NotEqual(t, text, added)
		removed := edited(t, added, func(n *Node) {
			for _, i := range path {
				n = n.Children()[i]
			}
			last := n.Children()[len(n.Children())-1]
			n.DeleteFunc(func(child *Node) bool { return child == last })
		})
		require.Equal(t, text, removed, "seed %d, by way of:\n%s", seed, added)
	}
}

// FuzzEdit edits any text at random. An edit may be refused, but must never panic or give a
// document that means something else.
func FuzzEdit(f *testing.F) {
	for seed, text := range []string{
		"", "a: 1", "l:\n- a: 1 # c\n  b: [x, {y: z},]\n-\n- - q\n", "{\n\t\"a\": [1, {\"b\": null}]\r\n}",
		"a: &x {k: v}\nb: *x\nc:\n  <<: [*x]\n  d: !!str &y |+\n    t\n\n", "l:\n- a\n- b: |\n   c\n- [d]\n- e\n- f\nm: [1, 2, 3, 4, 5]", "? a\n: [b: c]\n...\n", "\xff\xfea\x00:\x00",
	} {
		f.Add([]byte(text), uint64(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte, seed uint64) {
		doc, err := Parse(data)
		if err != nil {
			return
		}
		require.NoError(t, scanLimits(doc.text), "the quick scan refuses a text that is within the limits")
		r := rand.New(rand.NewPCG(seed, 3))
		for range 1 + r.IntN(3) {
			randomEdit(r, doc.Root)
		}
		if out, err := doc.Bytes(); err == nil {
			require.True(t, Equal(doc.Root, parse(t, string(out)).Root))
		}
	})
}
