// Package option finds the fields of a struct by the names that users know them by.
//
// A field's name is its json tag, which also makes it an input of the schema, or else its option tag, for one that
// only a command line can give. Embedded structs count.
package option

import (
	"cmp"
	"reflect"
)

// Field returns the named field of the struct that pointer points to, or the zero Value.
func Field(pointer any, name string) reflect.Value {
	var found reflect.Value
	each(reflect.ValueOf(pointer).Elem(), func(fieldName string, value reflect.Value) {
		if fieldName == name {
			found = value
		}
	})
	return found
}

// Names lists a struct's options, in order.
func Names(options any) (names []string) {
	each(reflect.ValueOf(options), func(name string, _ reflect.Value) { names = append(names, name) })
	return names
}

// Given lists those of a struct's options that are neither zero nor an empty map, in order.
func Given(options any) (names []string) {
	each(reflect.ValueOf(options), func(name string, value reflect.Value) {
		if !value.IsZero() && (value.Kind() != reflect.Map || value.Len() > 0) {
			names = append(names, name)
		}
	})
	return names
}

func each(options reflect.Value, visit func(name string, value reflect.Value)) {
	for field, value := range options.Fields() {
		if field.Anonymous {
			each(value, visit)
		} else if name := cmp.Or(field.Tag.Get("json"), field.Tag.Get("option")); name != "" {
			visit(name, value)
		}
	}
}
