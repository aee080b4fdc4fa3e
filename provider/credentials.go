package provider

import (
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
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

func markValue(name string, value property.Value) property.Value {
	secret := value.Secret()
	switch {
	case value.IsString():
		secret = secret || isCredential(name, value.AsString())
	case value.IsArray():
		items := value.AsArray().AsSlice()
		for i, item := range items {
			items[i] = markValue(name, item)
		}
		value = property.WithGoValue(value, property.NewArray(items))
	case value.IsMap():
		items := value.AsMap().AsMap()
		for key, item := range items {
			items[key] = markValue(key, item)
			// The mistakes of writing a variable as {"NAME=value": …} or as {name: "NAME", value: …}.
			secret = secret || isCredential("", key) || key == "name" && item.IsString() && kubeconfig.IsSecretVariable(item.AsString(), "")
		}
		value = property.WithGoValue(value, property.NewMap(items))
	}
	return value.WithSecret(secret)
}

func isCredential(name, text string) bool {
	name = strings.ToLower(name)
	isAddress := strings.Contains(text, "://") || slices.Contains([]string{"proxyurl", "endpoint", "connectvia"}, name)
	variable, assigned, assigns := strings.Cut(text, "=")
	return slices.Contains([]string{"accesskey", "secretkey", "token"}, name) ||
		kubeconfig.IsSecretVariable(name, text) || assigns && kubeconfig.IsSecretVariable(variable, assigned) ||
		isAddress && kubeconfig.HasPassword(text) || kubeconfig.HasPrivateKey(text)
}
