//go:build unix

package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnixScripts(t *testing.T) { runScripts(t, "testdata/unix", nil) }

// The CLI must start quickly, and ekstoken must not tie its users to a version of client-go or Pulumi.
func TestTheCLIAndEkstokenLinkNothingHeavy(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".", "../../ekstoken").Output()
	require.NoError(t, err)
	require.Contains(t, string(packages), "aws-sdk-go-v2/service/sts\n")
	for path := range strings.Lines(string(packages)) {
		assert.NotRegexp(t, `^(github.com/pulumi/|google.golang.org/|k8s.io/|testing\n)`, path)
	}
}
