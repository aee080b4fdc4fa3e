package awscreds

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awsfile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// ErrNoRegion is the cause when neither the options, the environment nor the profile has a region.
var ErrNoRegion = errors.New("no AWS region is set")

// settings is the options together with the environment and the profile, read once.
type settings struct {
	Options
	env     config.EnvConfig
	files   awsfile.Files
	profile config.SharedConfig // zero if none was named and there is no default one
	region  string
	cache   cache
}

func loadSettings(ctx context.Context, opts Options) (*settings, error) {
	if faults := opts.Faults(); len(faults) > 0 {
		return nil, problem.New(faults[0].Path+" "+faults[0].Cause, faults[0].Fix)
	}
	env, err := config.NewEnvConfig()
	if err != nil {
		return nil, problem.WithHint(err, "correct or unset that variable")
	}
	s := &settings{Options: opts, env: env, cache: cache{off: opts.NoCache, warn: opts.Warnf}}
	profile := cmp.Or(opts.Profile, env.SharedConfigProfile)
	if s.files, err = awsfile.Read(env.SharedConfigFile, env.SharedCredentialsFile); err == nil {
		s.profile, err = s.files.Profile(ctx, profile)
	}
	if err != nil {
		// A fault in the files stops nothing when they have no say in who signs.
		if profile != "" || opts.Keys == nil && !env.Credentials.HasKeys() {
			return nil, err
		}
		opts.Warnf("going on without the AWS config and credentials files: %s", problem.Text(err))
		s.files, s.profile = awsfile.Files{}, config.SharedConfig{}
	}
	s.region = cmp.Or(opts.Region, env.Region, s.profile.Region)
	return s, nil
}

func (s *settings) requireRegion() error {
	if s.region == "" {
		return problem.WithHint(ErrNoRegion, "pass the cluster's region as --region; `eksauth repair` adds it to a kubeconfig")
	}
	if err := awsname.CheckRegion(s.region); err != nil {
		return fmt.Errorf("the region %q %w", s.region, err)
	}
	return nil
}
