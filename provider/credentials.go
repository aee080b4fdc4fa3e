package provider

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	secrets "github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// markCredentials makes secret whatever holds a credential in the named properties. It goes by the
// raw values, so it also covers inputs that are misspelled, misshapen or partly unknown.
func markCredentials[T any](in values[T], names ...string) values[T] {
	marked := in.raw.AsMap()
	for _, name := range names {
		if value, ok := marked[name]; ok {
			marked[name] = markValue(name, value)
		}
	}
	return decode[T](property.NewMap(marked))
}

func markAllCredentials[T any](in values[T]) values[T] {
	return markCredentials(in, slices.Collect(in.raw.Keys())...)
}

// markValue marks as small a part as it can. Under a saved plan, an item that was unknown in the preview may become
// secret in the update, but the list or map that holds it may not.
func markValue(name string, value property.Value) property.Value {
	isSecret := value.Secret()
	switch {
	case value.IsString():
		isSecret = isSecret || secrets.InValue(name, value.AsString())
	case value.IsArray():
		items, words := value.AsArray().AsSlice(), wordsOf(value)
		for i, item := range items {
			// As in ["--token", "X"], where neither word is a secret alone.
			followsName := i > 0 && item.IsString() && secrets.InWords(words[i-1:i+1]) && !secrets.InWords(words[i-1:i])
			items[i] = markValue(name, item.WithSecret(item.Secret() || followsName))
		}
		value = property.WithGoValue(value, property.NewArray(items))
	case value.IsMap():
		items := value.AsMap().AsMap()
		for key, item := range items {
			items[key] = markValue(key, item)
			// The whole map is secret if a variable was mistakenly written as {"NAME=value": …} or as {name: "NAME", value: …}.
			isSecret = isSecret || secrets.InText(key) || key == "name" && item.IsString() && secrets.IsName(item.AsString())
		}
		value = property.WithGoValue(value, property.NewMap(items))
	}
	return value.WithSecret(isSecret)
}

// wordsOf returns a list's items, with "" for each that is not text.
func wordsOf(list property.Value) []string {
	words := make([]string, list.AsArray().Len())
	for i, item := range list.AsArray().All {
		words[i], _ = jsonValue(item).(string)
	}
	return words
}
