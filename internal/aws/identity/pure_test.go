//go:build !windows

package identity

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// purePackages are those under internal/ that must work with no AWS at all. Naming who signs is what tempts them to
// import the code that finds credentials.
var purePackages = []string{
	"ascii", "audit", "authenticator", "aws/awsname", "aws/awsprofile", "aws/awstime", "aws/identity", "aws/token/bearer",
	"fleet/synced", "kubeconfig/...", "option", "problem", "render", "repair", "secret", "system/...",
}

// awsCode matches all of the SDK but its parser of ARNs.
var awsCode = regexp.MustCompile(`github\.com/aws/(smithy-go|aws-sdk-go-v2/(service|credentials|config|feature|aws\s))\S*`)

func awsCodeLinkedBy(t *testing.T, pattern string) map[string][]string {
	command := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "../../"+pattern)
	listed, err := command.Output()
	require.NoError(t, err, pattern)
	require.NotEmpty(t, listed, pattern)
	linked := map[string][]string{}
	for line := range strings.Lines(string(listed)) {
		if name, deps, _ := strings.Cut(line, " "); awsCode.MatchString(deps) {
			linked[name] = awsCode.FindAllString(deps, 3)
		}
	}
	return linked
}

func TestAPurePackageLinksNoAWSClient(t *testing.T) {
	require.NotEmpty(t, awsCodeLinkedBy(t, "aws/awscreds"), "the control")
	for _, pattern := range purePackages {
		assert.Empty(t, awsCodeLinkedBy(t, pattern))
	}
}
