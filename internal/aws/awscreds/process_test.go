package awscreds_test

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
)

func (w *world) process(script string) {
	w.config("[default]\ncredential_process = sh " + w.write("process.sh", script))
}

func printKeys(keys awstest.Keys) string {
	return fmt.Sprintf(`echo '{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q}'`, keys.AccessKeyID, keys.SecretAccessKey)
}

func TestCredentialProcess(t *testing.T) {
	w := newWorld(t)
	w.process("echo note >&2\n" + printKeys(w.alice))
	var stderr strings.Builder
	assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{Stderr: &stderr}))
	assert.Equal(t, "note\n", stderr.String())
	assert.Empty(t, cached(t))

	// The same command line now answers as someone else, so the role is assumed again.
	w.signer(role(deployer))
	w.process(printKeys(w.bob))
	w.signer(role(deployer))
	assert.Equal(t, w.bob.ARN, w.Calls("AssumeRole")[1].Caller)

	w.process("read pin && [ $pin = 42 ] && " + printKeys(w.bob))
	assert.Equal(t, w.bob.ARN, w.signer(awscreds.Options{OpenTerminal: terminal(strings.NewReader("42\n"), io.Discard)}))
	assert.Contains(t, w.failure(awscreds.Options{}), `credential_process of profile "default" failed: exit status 1`)

	w.process("echo Welcome\n" + printKeys(w.alice))
	assert.Contains(t, w.failure(awscreds.Options{}), "its output is not JSON")

	w.process("exec sleep 60")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := token.Get(ctx, "orchid", awscreds.Options{})
	assert.ErrorIs(t, err, context.DeadlineExceeded)
}

func TestOnlyTokenRunsTheProcessInAShell(t *testing.T) {
	w := newWorld(t)
	w.write("process.sh", printKeys(w.alice))
	w.config("[default]\ncredential_process = PASSWORD=hunter2 sh ~/process.sh")
	assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{}))
	text := w.failure(awscreds.Options{Rules: identity.CLIRules})
	assert.Contains(t, text, "no shell expands")
	assert.NotContains(t, text, "hunter2")
}

func TestAProcessThatPrintsForEverIsStopped(t *testing.T) {
	w := newWorld(t)
	w.process("yes")
	assert.Contains(t, w.failure(awscreds.Options{}), "printed over 1 MiB")
}
