// Package demo_test runs `make demo`, and holds the README to its output.
package demo_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func TestTheDemoShowsAnUpdateARefusalAndAReplacement(t *testing.T) {
	t.Parallel()
	world := rig.NewWorld(t, rig.StartAWS(t), "pulumi", "pulumi-language-yaml")
	world.Setenv("PATH=" + world.Bin + ":" + os.Getenv("PATH"))
	rig.Make(t, "build")

	printed := world.Run(rig.Root("e2e", "demo", "demo.sh"))
	readme := rig.ReadPage(t, "README.md")
	readme.Shows(readme.Blocks("text")[0].Code, printed)
	steps := strings.Split(printed, "\n=== ")
	require.Len(t, steps, 5)
	assert.Contains(t, steps[1], "server: https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com")
	assert.Regexp(t, `(?s)eksauth:index:Kubeconfig: \(update\).*role/deployer.*role/admin`, steps[2])
	assert.NotContains(t, steps[2], "replace")
	assert.Contains(t, steps[3], "clusterIdentifierInUse")
	assert.Contains(t, steps[4], "eksauth:index:Kubeconfig: (replace)")
	assert.NotRegexp(t, `LS0tLS1CRUdJTi[A-Za-z0-9+/]{40}`, printed, "long lines of base64 hide what changes")
}
