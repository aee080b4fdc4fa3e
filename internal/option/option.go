// Package option finds the fields of a struct by the names that users know them by.
//
// A field's name is its json tag, which also makes it an input of the schema, or else its option tag, for one that
// only a command line can give. Embedded structs count.
package option

import (
	"cmp"
	"iter"
	"reflect"
	"strings"
)

// Field returns the named field of the struct that pointer points to, or the zero Value.
func Field(pointer any, name string) reflect.Value {
	for fieldName, value := range fields(reflect.ValueOf(pointer).Elem()) {
		if fieldName == name {
			return value
		}
	}
	return reflect.Value{}
}

// Names lists a struct's options, in order.
func Names(options any) (names []string) {
	for name := range fields(reflect.ValueOf(options)) {
		names = append(names, name)
	}
	return names
}

// Given lists those of a struct's options that are neither zero nor empty, in order.
func Given(options any) (names []string) {
	for name, value := range fields(reflect.ValueOf(options)) {
		if kind := value.Kind(); !value.IsZero() && (kind != reflect.Map && kind != reflect.Slice || value.Len() > 0) {
			names = append(names, name)
		}
	}
	return names
}

// fields yields each option's name and value.
func fields(options reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) { visit(options, yield) }
}

func visit(options reflect.Value, yield func(string, reflect.Value) bool) (goOn bool) {
	for field, value := range options.Fields() {
		name, _, _ := strings.Cut(cmp.Or(field.Tag.Get("json"), field.Tag.Get("option")), ",")
		if field.Anonymous && !visit(value, yield) || !field.Anonymous && name != "" && !yield(name, value) {
			return false
		}
	}
	return true
}
