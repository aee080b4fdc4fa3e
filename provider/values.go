package provider

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// values is a set of Pulumi properties, seen as the struct T. T's json tags name the properties.
// It is immutable: the methods that change it return a copy.
type values[T any] struct {
	// V holds the properties that are wholly known and well typed. The others are zero.
	V T

	raw       property.Map
	malformed problem.Fields
}

// given reports whether a property is there, known or not.
func (v values[T]) given(name string) bool {
	return !v.raw.Get(name).IsNull()
}

// unknown reports whether any of the properties is given but is not in V: it is not known yet, in
// whole or in part, or it is malformed.
func (v values[T]) unknown(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		return v.raw.Get(name).HasComputed() || v.isMalformed(name)
	})
}

func (v values[T]) isMalformed(name string) bool {
	return slices.ContainsFunc(v.malformed, func(fault problem.Field) bool { return fault.Path == name })
}

// secret reports whether any of the properties is secret, in whole or in part.
func (v values[T]) secret(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return v.raw.Get(name).HasSecrets() })
}

// faults returns a fault for each malformed property, followed by found. It leaves out a fault that was found only
// because an unknown or malformed property is zero in V.
func (v values[T]) faults(found problem.Fields) problem.Fields {
	certain := slices.Clone(v.malformed)
	for _, fault := range found {
		name, _, _ := strings.Cut(fault.Path, "[")
		if !v.unknown(name) && !v.unknown(fault.Assumes...) {
			certain = append(certain, fault)
		}
	}
	return certain
}

// text returns a property if it is a known string, and "" otherwise. T need not have a field for it.
func (v values[T]) text(name string) string {
	text, _ := jsonValue(v.raw.Get(name)).(string)
	return text
}

// with sets a property, or removes it for a null value.
func (v values[T]) with(name string, value property.Value) values[T] {
	if value.IsNull() {
		return v.without(name)
	}
	return decode[T](v.raw.Set(name, value))
}

// withText sets a string property.
func (v values[T]) withText(name, text string, secret bool) values[T] {
	return v.with(name, property.New(text).WithSecret(secret))
}

// withSecret marks a property secret.
func (v values[T]) withSecret(name string) values[T] {
	return v.with(name, v.raw.Get(name).WithSecret(true))
}

// withUnknown makes a property unknown, which only a preview allows.
func (v values[T]) withUnknown(name string) values[T] {
	return v.with(name, property.New(property.Computed))
}

// without removes properties.
func (v values[T]) without(names ...string) values[T] {
	return decode[T](v.raw.Delete(names...))
}

// derive marks each output unknown or secret if one of the inputs that it is made from is.
func derive[O, I any](outputs O, inputs values[I], sources map[string][]string) values[O] {
	marked := encode(outputs).raw.AsMap()
	for name, from := range sources {
		if inputs.unknown(from...) {
			marked[name] = property.New(property.Computed)
		}
		marked[name] = marked[name].WithSecret(inputs.secret(from...))
	}
	return decode[O](property.NewMap(marked))
}

// sameValue reports whether a property has the same value in both, even if it is secret in only one.
func sameValue[T any](a, b values[T], name string) bool {
	return reflect.DeepEqual(jsonValue(a.raw.Get(name)), jsonValue(b.raw.Get(name)))
}

// fieldNames lists the properties of the struct T, those of embedded structs included.
func fieldNames[T any]() []string {
	return slices.Clone(fieldsOf(reflect.TypeFor[T]()).names)
}

// propertyFields is the fields of a struct that are properties.
type propertyFields struct {
	names  []string
	byName map[string]reflect.StructField
}

// knownFields maps a struct type to its propertyFields. Finding them again for each request would be most of its cost.
var knownFields sync.Map

func fieldsOf(structType reflect.Type) propertyFields {
	if fields, known := knownFields.Load(structType); known {
		return fields.(propertyFields)
	}
	fields := propertyFields{byName: map[string]reflect.StructField{}}
	for _, field := range reflect.VisibleFields(structType) {
		if name := propertyName(field); name != "" {
			fields.names, fields.byName[name] = append(fields.names, name), field
		}
	}
	knownFields.Store(structType, fields)
	return fields
}

func propertyName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}
