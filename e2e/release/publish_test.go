package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// standIn plays gh, npm and make. Like the first two, it refuses to publish a thing twice. It keeps what is published as
// files in $STATE, and fails the command that $FAIL names.
const standIn = `#!/bin/sh
set -eu
command="${0##*/} $1 ${2:-}"
case $command in "$FAIL"*) exit 1 ;; esac
case $command in
"gh release view") cat "$STATE/draft" ;;
"gh release create") [ ! -e "$STATE/draft" ]; echo true >"$STATE/draft" ;;
"gh release upload") [ "$(cat "$STATE/draft")" = true ]; echo "$@" >"$STATE/files" ;;
"gh release edit") [ -e "$STATE/files" ]; echo false >"$STATE/draft" ;;
"make sdk-for-release"*) echo "$2" >sdk/go/version ;;
"npm view"*) [ -e "$STATE/npm" ]; echo "${2##*@}" ;;
"npm publish"*) [ ! -e "$STATE/npm" ]; echo "$@" >"$STATE/npm" ;;
*) exit 2 ;;
esac
`

func TestPublishingRunsAgainAfterAnyStepFails(t *testing.T) {
	script, err := filepath.Abs("publish.sh")
	require.NoError(t, err)
	for _, step := range []string{"gh release create", "gh release upload", "gh release edit", "make", "npm publish"} {
		t.Run(step, func(t *testing.T) {
			state, bin := t.TempDir(), t.TempDir()
			for _, program := range []string{"gh", "npm", "make"} {
				require.NoError(t, os.WriteFile(filepath.Join(bin, program), []byte(standIn), 0o700))
			}
			sh := func(fail, commands string) (string, error) {
				command := exec.Command("sh", "-ec", commands)
				command.Dir = t.TempDir()
				command.Env = []string{
					"PATH=" + bin + ":" + os.Getenv("PATH"), "STATE=" + state, "FAIL=" + fail, "SCRIPT=" + script,
					"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
				}
				output, err := command.CombinedOutput()
				return strings.TrimSpace(string(output)), err
			}
			succeed := func(commands string) string {
				output, err := sh("nothing", commands)
				require.NoError(t, err, output)
				return output
			}
			succeed(`git init -q "$STATE/origin"; cd "$STATE/origin"; mkdir -p sdk/go; touch sdk/go/version; git add .
				git -c user.name=test -c user.email=test@example.test commit -qm first`)
			const job = `git clone -q "$STATE/origin" .; mkdir dist; touch dist/plugin.tar.gz dist/sdk.tgz; "$SCRIPT" v1.2.3-rc.1`

			output, err := sh(step, job)
			require.Error(t, err, output)
			assert.NoFileExists(t, filepath.Join(state, "npm"))

			succeed(job)
			assert.Equal(t, "false", succeed(`cat "$STATE/draft"`))
			assert.Contains(t, succeed(`cat "$STATE/files"`), "dist/plugin.tar.gz")
			assert.Equal(t, "VERSION=1.2.3-rc.1", succeed(`git -C "$STATE/origin" show sdk/go/v1.2.3-rc.1:sdk/go/version`))
			assert.Equal(t, "publish ./dist/sdk.tgz --access public --tag next", succeed(`cat "$STATE/npm"`))

			assert.Equal(t, 3, strings.Count(succeed(job), "is already published"))
		})
	}
}
