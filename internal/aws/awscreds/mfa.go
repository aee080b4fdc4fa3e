package awscreds

import (
	"context"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// personTimeout is how long a person gets to answer a prompt, ours or a credential_process's.
const personTimeout = 2 * time.Minute

// prompting keeps a process that signs as many identities to one question at a time.
var prompting sync.Mutex

func (s *settings) askMFACode(ctx context.Context, r role) (string, error) {
	terminal := s.terminal()
	if terminal == nil {
		command := shell.Command("eksauth", "token")
		if s.Rules == identity.CLIRules {
			command = shell.Command("eksauth", "eks", "get-token")
		}
		hint := fmt.Sprintf("sign in from a terminal first, with any kubectl command or with `%s`; the session is then cached",
			command.Args("--cluster-name", "any").Flag("--region", s.region).Flag("--profile", s.profile.Name))
		if s.NoCache {
			hint = "run it in a terminal, or let it use the cache and sign in there first"
		}
		return "", problem.WithCause(problem.New(fmt.Sprintf("profile %q needs an MFA code, and there is no terminal to ask on", r.Profile), hint), problem.NeedsMFA)
	}
	defer s.waitForPerson()()
	prompting.Lock()
	defer prompting.Unlock()
	_, _ = fmt.Fprintf(terminal.Out, "MFA code for %s: ", r.mfaSerial)
	ctx, cancel := context.WithTimeout(ctx, personTimeout)
	defer cancel()
	// A read cannot be interrupted, so it is left behind if the wait ends first.
	answer := make(chan string, 1)
	go func() { answer <- readLine(terminal.In) }()
	select {
	case <-ctx.Done():
		_, _ = fmt.Fprintln(terminal.Out)
		return "", problem.WithHint(fmt.Errorf("no MFA code was entered: %w", ctx.Err()), "run the command again")
	case line := <-answer:
		// Authenticator apps show the code in two groups.
		code := strings.Join(strings.Fields(line), "")
		if len(code) != 6 || strings.Trim(code, "0123456789") != "" {
			return "", problem.New("the MFA code is not six digits", "run the command again and enter the code that your device shows")
		}
		return code, nil
	}
}

// readLine reads a byte at a time, as whatever follows the line belongs to the program that ran us.
func readLine(r io.Reader) string {
	const longest = 256
	var line []byte
	for next := make([]byte, 1); len(line) < longest; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil || next[0] == '\n' {
			break
		}
	}
	return string(line)
}
