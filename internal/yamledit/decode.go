package yamledit

import (
	"fmt"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Decode stores the value in the struct, slice, map, string or bool that target points to.
// Struct fields are matched by their json tags, and keys that match none are passed over. Any
// scalar serves as text, and in an interface every scalar is a string.
//
// The YAML library's own decoder is not used, since its errors quote values and its time grows
// with the square of a mapping's size.
func (n *Node) Decode(target any) error { return n.decode(reflect.ValueOf(target).Elem()) }

// Expect fails unless the value is of the given kind, or is absent or null.
func (n *Node) Expect(kind Kind) error {
	if got := n.Kind(); got == kind || got == Null || kind == String && got < List {
		return nil
	}
	return n.Errorf("must be %s, not %s", kind, n.kind)
}

func (n *Node) decode(v reflect.Value) error {
	if n.Kind() == Null {
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return n.decode(v.Elem())
	case reflect.String:
		v.SetString(n.text)
		return n.Expect(String)
	case reflect.Bool:
		value, _ := parseBool(n.text)
		v.SetBool(value)
		return n.Expect(Bool)
	case reflect.Slice:
		return n.decodeSlice(v)
	case reflect.Struct:
		return n.decodeStruct(v)
	case reflect.Map:
		return n.decodeMap(v)
	case reflect.Interface:
		v.Set(reflect.ValueOf(n.toAny(map[*yaml.Node]any{})))
		return nil
	}
	return fmt.Errorf("cannot decode into %s", v.Type())
}

func (n *Node) decodeSlice(v reflect.Value) error {
	if err := n.Expect(List); err != nil {
		return err
	}
	items := n.peek()
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := item.decode(v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) decodeStruct(v reflect.Value) error {
	if err := n.Expect(Map); err != nil {
		return err
	}
	fields := byKey(n.peek())
	for i := range v.NumField() {
		name, _, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if err := fields[name].decode(v.Field(i)); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) decodeMap(v reflect.Value) error {
	if err := n.Expect(Map); err != nil {
		return err
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, field := range n.peek() {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := field.decode(value); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(field.key), value)
	}
	return nil
}

// toAny returns the value as strings, slices and maps. Aliases of one anchor share theirs.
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
