package awscreds

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// process returns the source that runs a profile's credential_process. Its result is never cached: the program may
// answer with long-lived keys, or as someone else next time.
func (s *settings) process(p *config.SharedConfig) source {
	name := fmt.Sprintf("the credential_process of profile %q", p.Profile)
	return source{name, func(ctx context.Context) (aws.Credentials, error) {
		ctx, cancel := context.WithTimeout(ctx, personTimeout)
		defer cancel()
		cmd, err := processcreds.DefaultNewCommandBuilder{Args: []string{p.CredentialProcess}}.NewCommand(ctx)
		if err != nil {
			return aws.Credentials{}, err
		}
		cmd.Stdin, cmd.Stderr = s.Stdin, s.Stderr
		cmd.WaitDelay = time.Second // A child of the program may keep its output open.
		built := processcreds.NewCommandBuilderFunc(func(context.Context) (*exec.Cmd, error) { return cmd, nil })
		creds, err := processcreds.NewProviderCommand(built, func(o *processcreds.Options) { o.Timeout = personTimeout }).Retrieve(ctx)
		if err == nil {
			return creds, nil
		}
		// The SDK's error quotes the program's output, which holds the keys.
		cause := errors.New("its output is not JSON with Version 1, AccessKeyId and SecretAccessKey")
		if ctx.Err() != nil {
			cause = ctx.Err()
		} else if cmd.ProcessState == nil {
			cause = errors.New("no shell could be started to run it")
		} else if !cmd.ProcessState.Success() {
			cause = errors.New(cmd.ProcessState.String())
		}
		return aws.Credentials{}, problem.WithHint(fmt.Errorf("%s failed: %w", name, cause), "run that command in a terminal to see why")
	}}
}
