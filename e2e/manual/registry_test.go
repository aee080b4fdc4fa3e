package manual_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// registryPages returns the texts in which the Pulumi Registry shows an example: the overview, and the description of
// each resource and function, by its token.
func registryPages(t *testing.T) map[string]rig.Page {
	var schema struct {
		Resources, Functions map[string]struct{ Description string }
	}
	require.NoError(t, json.Unmarshal([]byte(read(t, "schema.json")), &schema))
	maps.Copy(schema.Resources, schema.Functions)
	pages := map[string]rig.Page{"overview": rig.ReadPage(t, "docs/_index.md")}
	for token, member := range schema.Resources {
		pages[strings.TrimPrefix(token, "eksauth:index:")] = rig.Page{Text: member.Description}
	}
	return pages
}

func TestEveryRegistryPageHasAnExampleInEachLanguage(t *testing.T) {
	for name, page := range registryPages(t) {
		var languages []string
		for _, block := range page.Blocks() {
			languages = append(languages, block.Language)
		}
		assert.Equal(t, []string{"typescript", "go", "yaml"}, languages, name)
	}
}

func TestTheRegistrysGoExamplesCompile(t *testing.T) {
	t.Parallel()
	for name, page := range registryPages(t) {
		path := filepath.Join(t.TempDir(), name+".go")
		require.NoError(t, os.WriteFile(path, []byte(page.Blocks("go")[0].Code), 0o600))
		// This compiles the program with this module's dependencies, and spares linking it.
		output, err := exec.CommandContext(t.Context(), "go", "list", "-export", path).CombinedOutput()
		assert.NoError(t, err, "%s: %s", name, output)
	}
}

func TestTheRegistrysYAMLExamplesDeploy(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://" + orchidHost, CA: rig.NewAuthority(t).Base64()})
	world := rig.NewWorld(t, aws, "aws")
	pages := registryPages(t)
	// One example reads the kubeconfig that another exports.
	world.YAMLStack("name: platform\nruntime: yaml\n" + pages["getKubeconfig"].Blocks("yaml")[0].Code).Up()
	for name, page := range pages {
		program := strings.Replace(page.Blocks("yaml")[0].Code, "acme/platform/prod", "organization/platform/dev", 1)
		stack := world.YAMLStack("name: " + name + "\nruntime: yaml\n" + program)
		stack.Up()
		outputs := stack.Outputs()
		assert.Equal(t, strings.Contains(program, "outputs:"), len(outputs) > 0, name)
		for key, value := range outputs {
			assert.NotEmpty(t, value, "%s of %s", key, name)
		}
	}
}
