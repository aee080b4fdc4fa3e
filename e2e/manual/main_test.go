// Package manual_test runs the code that the README and the docs show. A page about one command is run by that
// command's own tests.
package manual_test

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(rig.Root(path))
	require.NoError(t, err)
	return string(text)
}

// onDevelopersPath finds a program that the rig does not install.
func onDevelopersPath(t *testing.T, program string) string {
	path, err := exec.LookPath(program)
	require.NoError(t, err)
	return path
}

// allPages returns the path of every page of the manual.
func allPages(t *testing.T) []string {
	paths := []string{"README.md", "CONTRIBUTING.md", "examples/README.md"}
	require.NoError(t, fs.WalkDir(os.DirFS(rig.Root()), "docs", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".md") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

// startingProgram is the program of Getting started, which the other guides edit.
func startingProgram(t *testing.T) string {
	return rig.ReadPage(t, "docs/guides/getting-started.md").Blocks("ts")[0].Code
}

// patched applies a page's diff to a program. The lines that it keeps or removes must be there once.
func patched(t *testing.T, program, diff string) string {
	var before, after string
	for line := range strings.Lines(diff) {
		if line[0] != '+' {
			before += line[1:]
		}
		if line[0] != '-' {
			after += line[1:]
		}
	}
	require.Equal(t, 1, strings.Count("\n"+program, "\n"+before), "this diff:\n%s\ndoes not fit:\n%s", diff, program)
	return strings.Replace("\n"+program, "\n"+before, "\n"+after, 1)[1:]
}
