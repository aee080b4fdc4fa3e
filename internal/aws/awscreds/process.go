package awscreds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstime"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

// findProcess runs a profile's credential_process. Its result is cached only if that is asked for, since the program may
// answer as someone else next time.
func findProcess(s *settings, at place) (*source, error) {
	if !s.counts(at.Settings, "credential_process") {
		return nil, nil
	}
	line := at.Text("credential_process")
	if line == "" {
		return nil, at.CheckFilled("credential_process")
	}
	if err := at.CheckUTF8("credential_process"); err != nil {
		return nil, err
	}
	origin := at.origin(Process, line)
	run := func(ctx context.Context) (aws.Credentials, error) {
		creds, err := s.runProcess(ctx, line)
		if err != nil {
			return creds, problem.WithHint(fmt.Errorf("%s failed: %w", origin, err), "%s",
				cmp.Or(problem.Hint(err), "run that command in a terminal to see why"))
		}
		return creds, origin.check(creds) // What cannot sign must not be cached.
	}
	if !s.CacheProcess {
		return &source{Origin: origin, login: anyLogin, fetch: run}, nil
	}
	cache := cache{Options: s.Options, login: anyLogin, slowStep: "running " + origin.String()}
	return &source{Origin: origin, login: anyLogin, fetch: func(ctx context.Context) (aws.Credentials, error) {
		return cache.get(ctx, s.processKey(at, line), run)
	}}, nil
}

func (s *settings) runProcess(ctx context.Context, line string) (aws.Credentials, error) {
	s.beforeWaiting()
	defer s.waitForPerson()()
	limited, cancel := context.WithTimeout(ctx, personTimeout)
	defer cancel()
	output, err := s.runLine(limited, line)
	switch {
	case err == nil:
		return readProcessOutput(output)
	case errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission):
		// The error would quote the first word, which may be a variable's assignment.
		err = problem.New("its program was not found, or may not be run",
			"give the program's full path; as with the AWS CLI, no shell expands ~ or $VAR in the line")
	case ctx.Err() == nil && limited.Err() != nil:
		err = errors.New("it gave no answer in two minutes")
	}
	return aws.Credentials{}, err
}

// runLine gives the line to a shell under the SDK's rules. The AWS CLI splits it, and runs no shell. The program's stdin
// is the terminal or nothing, since ours may hold the data of the program that ran us.
func (s *settings) runLine(ctx context.Context, line string) ([]byte, error) {
	var stdin io.Reader
	if terminal := s.terminal(); terminal != nil {
		stdin = terminal.In
	}
	if s.Rules == identity.SDKRules {
		return child.RunAttachedInShell(ctx, line, s.environ(), stdin, s.Stderr)
	}
	words, err := splitCommand(line)
	if err != nil {
		return nil, err
	}
	return child.RunAttached(ctx, words, s.environ(), stdin, s.Stderr)
}

// readProcessOutput stands in for the SDK's reader, which takes one spelling of a time and quotes the keys in its errors.
func readProcessOutput(output []byte) (aws.Credentials, error) {
	var answer struct {
		Version                                                float64
		AccessKeyID, SecretAccessKey, SessionToken, Expiration string
	}
	if json.Unmarshal(output, &answer) != nil || answer.Version != 1 || answer.AccessKeyID == "" || answer.SecretAccessKey == "" {
		return aws.Credentials{}, errors.New("its output is not JSON with Version 1, AccessKeyId and SecretAccessKey")
	}
	creds := aws.Credentials{AccessKeyID: answer.AccessKeyID, SecretAccessKey: answer.SecretAccessKey, SessionToken: answer.SessionToken}
	if creds.CanExpire = answer.Expiration != ""; creds.CanExpire {
		var err error
		if creds.Expires, err = awstime.Parse(answer.Expiration); err != nil {
			return aws.Credentials{}, fmt.Errorf("its Expiration %w", err)
		}
	}
	return creds, nil
}
