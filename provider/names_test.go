package provider

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	eksauth "github.com/pulumieksauth/pulumi-eksauth"
)

// propertyNamesIn returns each literal that a Go file uses as a property's name: one that it passes to a method of
// values, and each in a list of strings.
func propertyNamesIn(t *testing.T, path string, source any) (names []string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, source, 0)
	require.NoError(t, err)
	add := func(expressions ...ast.Expr) {
		for _, expression := range expressions {
			if literal, ok := expression.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				name, _ := strconv.Unquote(literal.Value)
				names = append(names, name)
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			var called string
			ast.Inspect(node.Fun, func(part ast.Node) bool {
				if name, ok := part.(*ast.Ident); ok {
					called = name.Name
				}
				return true
			})
			switch called {
			case "given", "unknown", "secret", "without", "sameValue", "keepInputs", "append":
				add(node.Args...)
			case "text", "with", "withText", "withSecret", "withUnknown":
				add(node.Args[0])
			}
		case *ast.CompositeLit:
			if list, ok := node.Type.(*ast.ArrayType); node.Type == nil || ok && list.Len == nil {
				add(node.Elts...)
			}
		}
		return true
	})
	return names
}

// A misspelt name would be a property that is never given and never unknown, and nothing else would notice.
func TestEveryPropertyThatTheCodeNamesIsInTheSchema(t *testing.T) {
	known := map[string]bool{}
	for _, object := range schemaObjects(t, eksauth.Schema) {
		for name := range object.Properties {
			known[name] = true
		}
	}
	misspelt := func(path string, source any) []string {
		return slices.DeleteFunc(propertyNamesIn(t, path, source), func(name string) bool { return known[name] })
	}
	paths, err := filepath.Glob("*.go")
	require.NoError(t, err)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") && path != "stack_config.go" { // Its lists hold the AWS provider's settings.
			assert.Empty(t, misspelt(path, nil), path)
		}
	}
	assert.Equal(t, []string{"roleARN", "endpont", "regoin"}, misspelt("control.go",
		`package p; func f() { in.given("roleARN"); in.unknown("region", "endpont"); _ = []string{"regoin"} }`))
}
