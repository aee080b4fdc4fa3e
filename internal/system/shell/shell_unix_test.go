//go:build unix

package shell

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARealShellSplitsACommandBackIntoItsWords(t *testing.T) {
	dir := t.TempDir()
	show := filepath.Join(dir, "show words")
	require.NoError(t, os.WriteFile(show, []byte("#!/bin/sh\nprintf '%s\\0' \"$VALUE\" \"$@\"\n"), 0o700))
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		words := []string{randomWord(r), randomWord(r), randomWord(r), "x" + randomWord(r)}
		pairs := []string{"VALUE=" + words[0]}
		if seed%2 == 0 {
			pairs = append(pairs, "N"+strings.ReplaceAll(randomWord(r), "=", "")+"=1")
		}
		line := Command(show, words[1]).Args(words[2]).Flag("--empty", "").Flag("--flag", words[3]).Flag("--dash", "-x").WithEnv(pairs...)
		sh := exec.Command("sh", "-c", line.String())
		sh.Dir = dir
		out, err := sh.Output()
		require.NoError(t, err, line)
		assert.Equal(t, []string{words[0], words[1], words[2], "--flag", words[3], "--dash=-x", ""}, strings.Split(string(out), "\x00"), line)
	}
	assert.NoFileExists(t, filepath.Join(dir, "ran"))
}
