package yamledit

import (
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Mismatch is a value of another kind than its place takes.
type Mismatch struct {
	Node *Node
	Want Kind
}

func (m Mismatch) Error() string {
	return m.Node.Errorf("must be %s, not %s", m.Want, m.Node.kind).Error()
}

// NeedsQuotes reports whether the value is a bare number or boolean in the place of text.
func (m Mismatch) NeedsQuotes() bool { return m.Want == String && m.Node.kind < String }

// Decode is DecodeAll for callers to whom any scalar serves as text. It returns the first other mismatch.
func (n *Node) Decode(target any) error {
	for _, mismatch := range n.DecodeAll(target) {
		if !mismatch.NeedsQuotes() {
			return mismatch
		}
	}
	return nil
}

// DecodeAll stores what it can of the value in the struct, slice, map, string or bool that target points to, and
// returns each mismatch for which kubectl's decoder would fail. Struct fields are matched by their json tags, and keys
// that match none are passed over. A number or boolean is stored as the text that it was written as.
//
// The YAML library's own decoder is not used, since its errors quote values and its time grows
// with the square of a mapping's size.
func (n *Node) DecodeAll(target any) []Mismatch {
	var d decoder
	d.decode(n, reflect.ValueOf(target).Elem())
	return d.mismatches
}

// Expect fails unless the value is of the given kind, or is absent or null. Any scalar serves as text.
func (n *Node) Expect(kind Kind) error {
	if mismatch := (Mismatch{n, kind}); n.Kind() != kind && n.Kind() != Null && !mismatch.NeedsQuotes() {
		return mismatch
	}
	return nil
}

type decoder struct{ mismatches []Mismatch }

func (d *decoder) expect(n *Node, kind Kind) bool {
	if n.kind != kind {
		d.mismatches = append(d.mismatches, Mismatch{n, kind})
	}
	return n.kind == kind
}

func (d *decoder) decode(n *Node, v reflect.Value) {
	if n.Kind() == Null {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem())
	case reflect.String:
		d.expect(n, String)
		v.SetString(n.text)
	case reflect.Bool:
		value, _ := parseBool(n.text)
		v.SetBool(d.expect(n, Bool) && value)
	case reflect.Slice:
		d.decodeSlice(n, v)
	case reflect.Struct:
		d.decodeStruct(n, v)
	case reflect.Map:
		d.decodeMap(n, v)
	case reflect.Interface:
		v.Set(reflect.ValueOf(n.toAny(map[*yaml.Node]any{})))
	default:
		panic("cannot decode into " + v.Type().String())
	}
}

func (d *decoder) decodeSlice(n *Node, v reflect.Value) {
	if !d.expect(n, List) {
		return
	}
	items := n.Children()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		d.decode(item, v.Index(i))
	}
}

func (d *decoder) decodeStruct(n *Node, v reflect.Value) {
	if !d.expect(n, Map) {
		return
	}
	for _, field := range n.Children() {
		for i := range v.NumField() {
			if name, _, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ","); name == field.key && name != "" {
				d.decode(field, v.Field(i))
				break
			}
		}
	}
}

func (d *decoder) decodeMap(n *Node, v reflect.Value) {
	if !d.expect(n, Map) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, field := range n.Children() {
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(field, value)
		v.SetMapIndex(reflect.ValueOf(field.key), value)
	}
}

// toAny returns the value as the booleans, numbers, strings, slices and maps that kubectl reads it as. Aliases of one anchor share theirs.
func (n *Node) toAny(anchors map[*yaml.Node]any) (value any) {
	if from := n.unedited(); from != nil && from.Anchor != "" {
		if known, ok := anchors[from]; ok {
			return known
		}
		defer func() { anchors[from] = value }()
	}
	switch n.kind {
	case Null:
		return nil
	case Bool:
		value, _ = parseBool(n.text)
		return value
	case Number:
		if yaml.Unmarshal([]byte(n.text), &value) == nil {
			return value
		}
	case List:
		items := []any{}
		for _, item := range n.peek() {
			items = append(items, item.toAny(anchors))
		}
		return items
	case Map:
		fields := map[string]any{}
		for _, field := range n.peek() {
			fields[field.key] = field.toAny(anchors)
		}
		return fields
	}
	return n.text
}
