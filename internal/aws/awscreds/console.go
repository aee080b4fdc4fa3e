package awscreds

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/logincreds"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/consolelogin"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// findConsoleLogin uses the session that `aws login` left.
func findConsoleLogin(s *settings, at place) (*source, error) {
	if !s.counts(at.Settings, "login_session") {
		return nil, nil
	}
	path, err := logincreds.StandardCachedTokenFilepath(at.Text("login_session"),
		s.expandPath(cmp.Or(s.signer.Get(identity.ConsoleLoginFolder), "~/.aws/login/cache")))
	if err = cmp.Or(at.CheckFilled("login_session"), err); err != nil {
		return nil, err
	}
	config := func(context.Context) (aws.Config, error) {
		cfg, err := s.clientConfig()
		// A session is renewed in the region that it was made in, which need not be the cluster's.
		cfg.Region = cmp.Or(at.Text("region"), cfg.Region)
		return cfg, err
	}
	return &source{Origin: at.origin(ConsoleLogin, at.Text("login_session")), fetch: func(ctx context.Context) (aws.Credentials, error) {
		creds, err := consolelogin.Credentials(ctx, path, config)
		if problem.CauseOf(err) == problem.ConsoleLoginEnded {
			err = problem.WithHint(err, "run `%s`", shell.Command("aws", "login").Flag("--profile", at.Name))
		}
		if err != nil {
			return creds, fmt.Errorf("profile %q: %w", at.Name, err)
		}
		return creds, nil
	}}, nil
}
