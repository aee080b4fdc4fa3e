package yamledit

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Encode returns a Go value as a Node. It is the reverse of DecodeAll: it takes structs, slices, maps, strings and
// bools, and names a struct's fields by their json tags. It obeys omitempty, and flattens embedded structs.
func Encode(value any) *Node { return encode(reflect.ValueOf(value)) }

func encode(v reflect.Value) *Node {
	n := &Node{}
	switch v.Kind() {
	case reflect.Invalid:
	case reflect.Pointer, reflect.Interface:
		return encode(v.Elem())
	case reflect.String:
		n.kind, n.text = String, v.String()
	case reflect.Bool:
		n.kind, n.text = Bool, strconv.FormatBool(v.Bool())
	case reflect.Slice:
		n.kind, n.children = List, make([]*Node, 0, v.Len())
		for i := range v.Len() {
			n.adopt("", encode(v.Index(i)))
		}
	case reflect.Map:
		n.kind = Map
		for key, value := range v.Seq2() {
			n.adopt(key.String(), encode(value))
		}
		slices.SortFunc(n.children, func(a, b *Node) int { return strings.Compare(a.key, b.key) })
	case reflect.Struct:
		n.kind = Map
		n.encodeFields(v)
	default:
		panic("cannot encode " + v.Type().String())
	}
	return n
}

func (n *Node) encodeFields(v reflect.Value) {
	for i := range v.NumField() {
		field, value := v.Type().Field(i), v.Field(i)
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		isEmpty := value.IsZero() || (value.Kind() == reflect.Slice || value.Kind() == reflect.Map) && value.Len() == 0
		if field.Anonymous && name == "" {
			n.encodeFields(value)
		} else if name != "" && (option != "omitempty" || !isEmpty) {
			n.adopt(name, encode(value))
		}
	}
}

// adopt adds a child that belongs to no other node, and so needs no copy.
func (n *Node) adopt(key string, child *Node) {
	child.parent, child.key, child.index = n, key, len(n.children)
	n.children = append(n.children, child)
}
