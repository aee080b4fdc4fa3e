package cli

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

var record = flag.Bool("record", false, "record this version's commands and flags, if they are not recorded yet")

// spellings lists a command, each way to write each of its flags, and the same of the commands under it.
func spellings(cmd *cobra.Command) []string {
	lines := []string{cmd.CommandPath()}
	cmd.InitDefaultHelpFlag()
	add := func(spelling string, f *pflag.Flag) {
		if f.NoOptDefVal == "" {
			spelling += " VALUE"
		}
		lines = append(lines, cmd.CommandPath()+" "+spelling)
	}
	cmd.InheritedFlags() // Brings them into Flags.
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		add("--"+f.Name, f)
		if f.Shorthand != "" {
			add("-"+f.Shorthand, f)
		}
	})
	for _, row := range authenticator.EKSAuth.Flags() {
		for alias := range strings.FieldsSeq(row.Spellings) {
			if f := cmd.Flags().Lookup(strings.TrimPrefix(alias, "--")); f != nil && alias != "--"+f.Name {
				add(alias, f)
			}
		}
	}
	for _, sub := range cmd.Commands() {
		lines = append(lines, spellings(sub)...)
	}
	return lines
}

func TestEveryReleasedCommandAndFlagIsStillThere(t *testing.T) {
	root := newRootCommand(nil, func() {})
	root.InitDefaultCompletionCmd()
	current := spellings(root)

	folder := filepath.Join("testdata", "released")
	own := filepath.Join(folder, version.String()+".txt")
	if _, err := os.Stat(own); err != nil {
		require.True(t, *record, "this version is not recorded: run go test ./internal/cli -run Released -record")
		require.NoError(t, os.WriteFile(own, []byte(strings.Join(current, "\n")+"\n"), 0o644))
	}
	releases, err := os.ReadDir(folder)
	require.NoError(t, err)
	for _, release := range releases {
		text, err := os.ReadFile(filepath.Join(folder, release.Name()))
		require.NoError(t, err)
		var gone []string
		for line := range strings.Lines(string(text)) {
			if line = strings.TrimSpace(line); !slices.Contains(current, line) {
				gone = append(gone, line)
			}
		}
		assert.Empty(t, gone, release.Name())
	}
}
