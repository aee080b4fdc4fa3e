package provider

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	eksauth "github.com/pulumieksauth/pulumi-eksauth"
)

// csharpClasses returns the classes that Pulumi's .NET generator can make from one of schemaObjects' sets of properties.
func csharpClasses(object string) []string {
	owner, kind, _ := strings.Cut(capitalised(object), " ")
	switch {
	case owner == "Config":
		return []string{owner}
	case kind == "inputs":
		return []string{owner + "Args", owner + "InvokeArgs"}
	default:
		return []string{owner, owner + "Result", owner + "Args", owner + "GetArgs", owner + "State"}
	}
}

func capitalised(name string) string {
	return strings.ToUpper(name[:1]) + name[1:]
}

// csharpClashes lists the properties and constants that C# would refuse: one that is named like its class (error
// CS0542), or like another member of it (CS0102).
func csharpClashes(t *testing.T, schema string) (clashes []string) {
	for name, object := range schemaObjects(t, []byte(schema)) {
		taken := csharpClasses(name)
		for key, property := range object.Properties {
			member := cmp.Or(property.Language.CSharp.Name, capitalised(key))
			if slices.Contains(taken, member) {
				clashes = append(clashes, name+": "+member)
			}
			taken = append(taken, member)
		}
	}
	for name, constants := range schemaEnums(t, []byte(schema)) {
		taken := []string{name}
		for _, constant := range constants {
			if slices.Contains(taken, constant.Name) {
				clashes = append(clashes, name+": "+constant.Name)
			}
			taken = append(taken, constant.Name)
		}
	}
	return clashes
}

func TestNoCSharpMemberIsNamedLikeItsClass(t *testing.T) {
	schema := string(eksauth.Schema)
	assert.Empty(t, csharpClashes(t, schema))

	// The control: a clash is noticed in each part of the schema.
	for want, edit := range map[string]struct{ from, to string }{
		"Kubeconfig outputs: Kubeconfig":            {`"KubeconfigYaml"`, `""`},
		"Kubeconfig outputs: KubeconfigJson":        {`"KubeconfigYaml"`, `"KubeconfigJson"`},
		"KubeconfigFile inputs: KubeconfigFileArgs": {`"overwrite": {`, `"kubeconfigFileArgs": {`},
		"getToken outputs: GetTokenResult":          {`"expiresAt": {`, `"getTokenResult": {`},
		"Exec outputs: Exec":                        {`"args": {`, `"exec": {`},
		"config inputs: Config":                     {`"accessKey": {`, `"config": {`},
		"Authenticator: Authenticator":              {`"AwsCli"`, `"Authenticator"`},
	} {
		assert.Equal(t, []string{want}, csharpClashes(t, strings.ReplaceAll(schema, edit.from, edit.to)))
	}
}
