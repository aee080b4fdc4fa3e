package provider

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// decode reads properties into T. It never fails: what does not fit is recorded as malformed.
func decode[T any](raw property.Map) values[T] {
	v := values[T]{raw: raw}
	target := reflect.ValueOf(&v.V).Elem()
	fields := fieldsOf(target.Type())
	for name, value := range raw.AllStable {
		field, known := fields.byName[name]
		if value.IsNull() || strings.HasPrefix(name, "__") {
			continue
		}
		if !known {
			v.malformed.Add(name, "is not an input here", suggestName(name, fields.names))
			continue
		}
		decoded, err := decodeValue(value, field.Type)
		switch {
		case err != nil:
			v.malformed.Add(name, "has the wrong type", err.Error())
		case value.HasComputed():
		case decoded.IsZero() && (field.Type.Kind() == reflect.String || field.Type.Kind() == reflect.Int):
			// In V, a zero value looks like an input that was left out. An empty roleArn, say from a
			// missing stack output, would then sign as somebody else.
			v.malformed.Add(name, "is empty or zero", "give it a value, or leave it out")
		default:
			target.FieldByIndex(field.Index).Set(decoded)
		}
	}
	return v
}

func suggestName(wrong string, names []string) string {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, wrong) }); i >= 0 {
		return "spell it " + names[i]
	}
	return "remove it, or check its spelling against the reference"
}

// decodeValue converts a value to a Go type. Its errors say what to give, and never quote the value.
func decodeValue(value property.Value, to reflect.Type) (reflect.Value, error) {
	out := reflect.New(to).Elem()
	if value.IsComputed() {
		return out, nil
	}
	switch kind := to.Kind(); {
	case kind == reflect.String && value.IsString() && utf8.ValidString(value.AsString()):
		out.SetString(value.AsString())
	case kind == reflect.Bool && value.IsBool():
		out.SetBool(value.AsBool())
	case kind == reflect.Int && value.IsNumber() && isWhole(value.AsNumber()):
		out.SetInt(int64(value.AsNumber()))
	case kind == reflect.Interface && !value.IsNull():
		if data := jsonValue(value); data != nil {
			out.Set(reflect.ValueOf(data))
		} else {
			return out, errors.New("give text or an object, not an asset or a resource")
		}
	case kind == reflect.Slice && value.IsArray():
		for _, item := range value.AsArray().All {
			decoded, err := decodeValue(item, to.Elem())
			if err != nil {
				return out, fmt.Errorf("for each item, %w", err)
			}
			out = reflect.Append(out, decoded)
		}
	case kind == reflect.Map && value.IsMap():
		out = reflect.MakeMap(to)
		for key, item := range value.AsMap().All {
			decoded, err := decodeValue(item, to.Elem())
			if err != nil {
				return out, fmt.Errorf("for each key, %w", err)
			}
			out.SetMapIndex(reflect.ValueOf(key), decoded)
		}
	case kind == reflect.Struct && value.IsMap():
		return out, decodeObject(value.AsMap(), out)
	default:
		return out, errors.New("give " + describeKind(kind))
	}
	return out, nil
}

// decodeObject fills in a struct that is part of a property. It refuses a key that the struct has no field for.
func decodeObject(object property.Map, out reflect.Value) error {
	fields := fieldsOf(out.Type())
	for name, item := range object.AllStable {
		field, known := fields.byName[name]
		switch {
		case item.IsNull(), strings.HasPrefix(name, "__"):
		case !known:
			return fmt.Errorf("there is no field %q: %s", name, suggestName(name, fields.names))
		default:
			decoded, err := decodeValue(item, field.Type)
			if err != nil {
				return fmt.Errorf("for %s, %w", name, err)
			}
			out.FieldByIndex(field.Index).Set(decoded)
		}
	}
	return nil
}

func isWhole(number float64) bool {
	return number == math.Trunc(number) && math.Abs(number) <= math.MaxInt32
}

func describeKind(kind reflect.Kind) string {
	switch kind {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int:
		return "a whole number"
	case reflect.Slice:
		return "a list"
	default:
		return "a map"
	}
}

// jsonValue returns a value as encoding/json would hold it, with nil for what JSON cannot hold.
func jsonValue(value property.Value) any {
	switch {
	case value.IsString():
		return value.AsString()
	case value.IsBool():
		return value.AsBool()
	case value.IsNumber():
		return value.AsNumber()
	case value.IsArray():
		items := make([]any, 0, value.AsArray().Len())
		for _, item := range value.AsArray().All {
			items = append(items, jsonValue(item))
		}
		return items
	case value.IsMap():
		items := make(map[string]any, value.AsMap().Len())
		for key, item := range value.AsMap().All {
			items[key] = jsonValue(item)
		}
		return items
	}
	return nil
}

// encode turns a struct into plain, known properties.
func encode[T any](v T) values[T] {
	return values[T]{V: v, raw: encodeValue(reflect.ValueOf(v)).AsMap()}
}

func encodeValue(v reflect.Value) property.Value {
	items := map[string]property.Value{}
	switch v.Kind() {
	case reflect.String:
		return property.New(v.String())
	case reflect.Bool:
		return property.New(v.Bool())
	case reflect.Int:
		return property.New(float64(v.Int()))
	case reflect.Slice:
		list := make([]property.Value, v.Len())
		for i := range list {
			list[i] = encodeValue(v.Index(i))
		}
		return property.New(property.NewArray(list))
	case reflect.Map:
		for key, item := range v.Seq2() {
			items[key.String()] = encodeValue(item)
		}
	case reflect.Struct:
		for name, field := range fieldsOf(v.Type()).byName {
			items[name] = encodeValue(v.FieldByIndex(field.Index))
		}
	default:
		panic("no Pulumi type for " + v.Type().String())
	}
	return property.New(property.NewMap(items))
}
