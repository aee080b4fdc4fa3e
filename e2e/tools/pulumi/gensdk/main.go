// Command gensdk writes the TypeScript and Go SDKs from schema.json, or with -python the Python one, which is not shipped.
//
// It calls Pulumi's generators as a library, because `pulumi package gen-sdk` needs language hosts.
package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
)

const generator = "eksauth's gensdk"

func main() {
	schemaPath := flag.String("schema", "schema.json", "the schema to read")
	out := flag.String("out", "sdk", "the folder to write nodejs/ and go/eksauth/ into")
	version := flag.String("version", "", "a version to use in place of the schema's")
	downloadURL := flag.String("download-url", "", "the pluginDownloadURL of a published release")
	onlyPython := flag.Bool("python", false, "write python/ in place of the other two")
	flag.Parse()
	generators := []func(*schema.Package, string) error{generateGo, generateNode}
	if *onlyPython {
		generators = []func(*schema.Package, string) error{generatePython}
	}
	for _, generate := range generators {
		// Each gets a package of its own: the Go generator renames the constants in the one that it is given.
		pkg, err := bind(*schemaPath, *version, *downloadURL)
		if err == nil {
			err = generate(pkg, *out)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "gensdk:", err)
			os.Exit(1)
		}
	}
}

func bind(schemaPath, version, downloadURL string) (*schema.Package, error) {
	text, err := os.ReadFile(schemaPath)
	if err != nil {
		return nil, err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, err
	}
	if version != "" {
		spec.Version = version
	}
	spec.PluginDownloadURL = cmp.Or(downloadURL, spec.PluginDownloadURL)
	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	if err != nil {
		return nil, err
	}
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	return pkg, nil
}

func generatePython(pkg *schema.Package, out string) error {
	files, err := python.GeneratePackage(generator, pkg, nil, nil)
	if err != nil {
		return err
	}
	return write(filepath.Join(out, "python"), files)
}

func generateGo(pkg *schema.Package, out string) error {
	files, err := gogen.GeneratePackage(generator, pkg, nil)
	if err != nil {
		return err
	}
	// sdk/go itself holds go.mod, which is not generated.
	return errors.Join(os.RemoveAll(filepath.Join(out, "go", "eksauth")), write(filepath.Join(out, "go"), files))
}

func generateNode(pkg *schema.Package, out string) error {
	files, err := nodejs.GeneratePackage(generator, pkg, nil, nil, false, nil)
	if err != nil {
		return err
	}
	if files["package.json"], err = withPulumiAsPeer(files["package.json"]); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Join(out, "nodejs")), write(filepath.Join(out, "nodejs"), files))
}

// withPulumiAsPeer drops the generator's own dependency on @pulumi/pulumi, leaving the schema's peer
// dependency: a second copy of that package hangs an inline program.
func withPulumiAsPeer(packageJSON []byte) ([]byte, error) {
	var manifest map[string]any
	if err := json.Unmarshal(packageJSON, &manifest); err != nil {
		return nil, err
	}
	if dependencies, ok := manifest["dependencies"].(map[string]any); ok {
		delete(dependencies, "@pulumi/pulumi")
	}
	text, err := json.MarshalIndent(manifest, "", "    ")
	return append(text, '\n'), err
}

func write(folder string, files map[string][]byte) error {
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
