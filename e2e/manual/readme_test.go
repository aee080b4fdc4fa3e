package manual_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func TestTheCommandsInTheReadmeRun(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	rig.StartCluster(t, aws, "orchid")
	world := rig.NewWorld(t, aws, "eksauth", "kubectl")
	ran := 0
	for _, block := range rig.ReadPage(t, "README.md").Blocks("sh") {
		for line := range strings.Lines(block.Code) {
			line, _, _ = strings.Cut(line, "#")
			switch words := strings.Fields(line); {
			case len(words) == 0:
			case strings.HasPrefix(line, "pulumi package add "): // It needs a language host, which the rig lacks.
			case words[0] == "go": // e2e/install runs it.
				assert.DirExists(t, rig.Root(words[len(words)-1]))
			case words[0] == "make":
				makefiles := rig.Capture(t, world.Command("/usr/bin/env", "PATH="+os.Getenv("PATH"), "make", "--dry-run", "--directory", rig.Root(), words[1]))
				assert.Zero(t, makefiles.ExitCode, "%s", makefiles)
			default:
				world.Run(words[0], words[1:]...)
				ran++
			}
		}
	}
	assert.GreaterOrEqual(t, ran, 3)
}
