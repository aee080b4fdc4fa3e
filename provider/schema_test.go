package provider

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	eksauth "github.com/pulumieksauth/pulumi-eksauth"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

type schemaProperty struct {
	Type                        string
	Ref                         string `json:"$ref"`
	Items, AdditionalProperties *schemaProperty
	Description                 string
	Secret                      bool
	Language                    struct{ CSharp struct{ Name string } }
}

func (p schemaProperty) typeName() string {
	if element := cmp.Or(p.Items, p.AdditionalProperties); element != nil {
		return p.Type + " of " + element.typeName()
	}
	return p.Type + p.Ref
}

type schemaObject struct {
	Properties map[string]schemaProperty
	Required   []string
}

// schemaObjects returns every set of properties in a schema, by a name such as "Kubeconfig inputs".
func schemaObjects(t *testing.T, text []byte) map[string]schemaObject {
	type resource struct {
		schemaObject
		InputProperties map[string]schemaProperty
		RequiredInputs  []string
	}
	var schema struct {
		Config    struct{ Variables map[string]schemaProperty }
		Provider  resource
		Types     map[string]schemaObject
		Resources map[string]resource
		Functions map[string]struct{ Inputs, Outputs schemaObject }
	}
	require.NoError(t, json.Unmarshal(text, &schema))
	short := strings.NewReplacer("eksauth:index:", "").Replace
	objects := map[string]schemaObject{
		"config inputs":   {Properties: schema.Config.Variables},
		"provider inputs": {schema.Provider.InputProperties, schema.Provider.RequiredInputs},
	}
	for token, object := range schema.Types {
		if len(object.Properties) > 0 { // An enum has none.
			objects[short(token)+" outputs"] = object
		}
	}
	for token, r := range schema.Resources {
		objects[short(token)+" inputs"], objects[short(token)+" outputs"] = schemaObject{r.InputProperties, r.RequiredInputs}, r.schemaObject
	}
	for token, f := range schema.Functions {
		objects[short(token)+" inputs"], objects[short(token)+" outputs"] = f.Inputs, f.Outputs
	}
	return objects
}

type schemaConstant struct{ Name, Value string }

// schemaEnums returns the constants of each type in a schema, by a name such as "Authenticator".
func schemaEnums(t *testing.T, text []byte) map[string][]schemaConstant {
	var schema struct {
		Types map[string]struct{ Enum []schemaConstant }
	}
	require.NoError(t, json.Unmarshal(text, &schema))
	enums := map[string][]schemaConstant{}
	for token, enum := range schema.Types {
		enums[strings.TrimPrefix(token, "eksauth:index:")] = enum.Enum
	}
	return enums
}

// structTypes returns a struct's properties with their types as the schema names them.
func structTypes[T any](private ...string) map[string]string {
	names := map[reflect.Kind]string{
		reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Slice: "array of string",
		reflect.Map: "object of string", reflect.Interface: "pulumi.json#/Any", reflect.Struct: "#/types/eksauth:index:Exec",
	}
	types := map[string]string{}
	for _, field := range reflect.VisibleFields(reflect.TypeFor[T]()) {
		if name := propertyName(field); name != "" && !slices.Contains(private, name) {
			types[name] = names[field.Type.Kind()]
			if field.Type == reflect.TypeFor[[]identity.AssumeRole]() {
				types[name] = "array of #/types/eksauth:index:AssumeRole"
			}
		}
	}
	return types
}

func TestTheSchemaAndTheStructsAgree(t *testing.T) {
	inSchema := map[string]map[string]string{}
	for name, object := range schemaObjects(t, eksauth.Schema) {
		inSchema[name] = map[string]string{}
		for key, property := range object.Properties {
			inSchema[name][key] = property.typeName()
			assert.Regexp(t, "(?s)^.{10,}\n\nExample: `.+`$", property.Description, "%s: %s", name, key)
		}
	}
	assert.Equal(t, map[string]map[string]string{
		"config inputs":            structTypes[userConfig](),
		"provider inputs":          structTypes[userConfig](),
		"AssumeRole outputs":       structTypes[identity.AssumeRole](),
		"Exec outputs":             structTypes[execOutput](),
		"Kubeconfig inputs":        structTypes[kubeconfigInputs](resolvedKey),
		"Kubeconfig outputs":       structTypes[kubeconfigOutputs](),
		"KubeconfigFile inputs":    structTypes[kubeconfigFileInputs](),
		"KubeconfigFile outputs":   structTypes[kubeconfigFileState](),
		"getKubeconfig inputs":     structTypes[kubeconfigArgs](),
		"getKubeconfig outputs":    structTypes[kubeconfigOutputs](),
		"getToken inputs":          structTypes[tokenArgs](),
		"getToken outputs":         structTypes[tokenResult](),
		"getClusterInfo inputs":    structTypes[clusterInfoArgs](),
		"getClusterInfo outputs":   structTypes[clusterInfoResult](),
		"repairKubeconfig inputs":  structTypes[repairArgs](),
		"repairKubeconfig outputs": structTypes[repairResult](),
	}, inSchema)
}

func TestTheConstantsAreTheValuesThatCheckTakes(t *testing.T) {
	for input, want := range map[string]any{
		"authenticator": authenticator.Authenticators(), "interactiveMode": authenticator.InteractiveModes(), "execApiVersion": "[v1beta1 v1]",
	} {
		var constants []string
		for _, constant := range schemaEnums(t, eksauth.Schema)[capitalised(input)] {
			constants = append(constants, constant.Value)
			_, failures := kubeconfigs(t).check(record{}, orchid().with(props{input: constant.Value}))
			assert.Empty(t, failures)
		}
		assert.Equal(t, fmt.Sprint(want), fmt.Sprint(constants))
	}
}

func TestTheServedSchemaIsTheCommittedOne(t *testing.T) {
	served, err := newServer(nil).GetSchema(t.Context(), &pulumirpc.GetSchemaRequest{})
	require.NoError(t, err)
	assert.JSONEq(t, string(eksauth.Schema), served.GetSchema(), "a development build has schema.json's version, not %s", version.String())
}

// breaks lists the ways in which a program written against one schema could fail under another.
func breaks(released, current map[string]schemaObject) []string {
	var found []string
	for _, name := range slices.Sorted(maps.Keys(released)) {
		before, now := released[name], current[name]
		for key, property := range before.Properties {
			if kept, ok := now.Properties[key]; !ok || kept.typeName() != property.typeName() || kept.Secret != property.Secret {
				found = append(found, name+": "+key+" is gone or has another type")
			}
		}
		// An input may stop being required, and an output may start to be.
		fewer, more := now.Required, before.Required
		if strings.HasSuffix(name, "outputs") {
			fewer, more = more, fewer
		}
		for _, key := range fewer {
			if !slices.Contains(more, key) {
				found = append(found, name+": whether "+key+" is required has changed")
			}
		}
	}
	return found
}

func TestTheSchemaKeepsAllThatAReleaseHad(t *testing.T) {
	paths, err := filepath.Glob("../e2e/upgrade/testdata/*/schema.json")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		released := schemaObjects(t, text)
		assert.Empty(t, breaks(released, schemaObjects(t, eksauth.Schema)), path)

		// The control: each kind of break is noticed.
		for from, to := range map[string]string{
			`"roleArn": {`: `"role": {`, `"type": "integer"`: `"type": "string"`, `:getToken"`: `:getBearer"`, `"requiredInputs": [`: `"requiredInputs": ["region",`,
		} {
			assert.NotEmpty(t, breaks(released, schemaObjects(t, []byte(strings.ReplaceAll(string(text), from, to)))), from)
		}
	}
}
