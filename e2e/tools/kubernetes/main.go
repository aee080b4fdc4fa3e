// Command pulumi-resource-kubernetes serves the real Kubernetes provider for the tests.
//
// The provider's own main embeds files that its Go module lacks, so this one reads the schema from
// beside the binary, where install.sh puts a copy.
package main

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/provider"
	"github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version"
)

func main() {
	schema, err := readSchema()
	if err != nil {
		fmt.Fprintln(os.Stderr, "reading the Kubernetes provider's schema:", err)
		os.Exit(1)
	}
	provider.Serve("kubernetes", version.Version, schema, nil)
}

func readSchema() ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if self, err = filepath.EvalSymlinks(self); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(filepath.Dir(self), "schema.json"))
}
