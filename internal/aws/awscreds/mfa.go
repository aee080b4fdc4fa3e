package awscreds

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aws/smithy-go"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// usedCodes holds the last code that was typed for each MFA device and set of keys. Only the holder of the terminal's
// turn uses it.
var usedCodes = map[[2]string]string{}

const waitForNextCode = "each code works only once, so wait for the next one"

// askMFACode asks for the code of the role's device. accessKeyID is that of the keys which the code goes with.
func (s *settings) askMFACode(ctx context.Context, r role, accessKeyID string) (string, error) {
	terminal := s.terminal()
	if terminal == nil {
		return "", problem.WithCause(s.noTerminalForMFA(r), problem.NeedsMFA)
	}
	defer s.waitForPerson()()
	endTurn, err := takeTurn(ctx, terminalTurn)
	if err != nil {
		return "", err
	}
	defer endTurn()
	ctx, cancel := context.WithTimeout(ctx, personTimeout)
	defer cancel()
	device, hint := [2]string{r.mfaSerial, accessKeyID}, "run the command again and enter the code that your device shows"
	for {
		line, err := terminal.ask(ctx, fmt.Sprintf("MFA code for %s (profile %q): ", r.mfaSerial, r.Profile))
		if err != nil {
			return "", problem.WithHint(fmt.Errorf("no MFA code was entered for profile %q: %w", r.Profile, err), "%s", hint)
		}
		// Authenticator apps show the code in two groups.
		code := strings.Join(strings.Fields(line), "")
		if !ascii.MadeOf(code, "0123456789") || len(code) != 6 {
			return "", problem.New("the MFA code is not six digits", hint)
		}
		if code != usedCodes[device] {
			usedCodes[device] = code
			return code, nil
		}
		hint = waitForNextCode
		_, _ = io.WriteString(terminal.Out, "That code was just used; "+waitForNextCode+".\n")
	}
}

func (s *settings) noTerminalForMFA(r role) error {
	command := shell.Command("eksauth", "token")
	if s.Rules == identity.CLIRules {
		command = shell.Command("eksauth", "eks", "get-token")
	}
	hint := fmt.Sprintf("sign in from a terminal first, with any kubectl command or with `%s`; the session is then cached",
		command.Args("--cluster-name", "any").Flag("--region", s.region).Flag("--profile", s.profile.Name))
	if s.NoCache {
		hint = "run it in a terminal, or let it use the cache and sign in there first"
	}
	return problem.New(fmt.Sprintf("profile %q needs an MFA code, and there is no terminal to ask on", r.Profile), hint)
}

// isRefusedMFACode tells a bad code from a role that may not be assumed. STS gives both one error code, and does not
// say whether the code was wrong or used.
func isRefusedMFACode(err error) bool {
	answer, ok := errors.AsType[smithy.APIError](err)
	return ok && strings.Contains(answer.ErrorMessage(), "MultiFactorAuthentication")
}
