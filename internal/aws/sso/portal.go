// Package sso holds a login to IAM Identity Center: it starts, renews and ends one, and trades it for roles.
//
// The login is stored where and how the AWS CLI stores it, so each program uses and renews the other's.
package sso

import (
	"cmp"
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sso"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Portal is one user's way into one IAM Identity Center.
type Portal struct {
	// Session names the sso-session section. It is empty for a profile's older, inline settings.
	Session, StartURL, Region string
	Scopes                    []string
	// Home is the user's home folder.
	Home string
	// LoginCommand is the `eksauth login` command that hints name.
	LoginCommand string
	// Config returns the SDK's configuration. It is called only when AWS has to be asked.
	Config func(context.Context) (aws.Config, error)
}

// Name is the session's name, or else the start URL. Two portals of one name share a login.
func (p Portal) Name() string { return cmp.Or(p.Session, p.StartURL) }

func (p Portal) String() string { return fmt.Sprintf("the SSO login to %q", p.Name()) }

// ended words a login that was never made or has ended, which only logging in mends. It is not for throttling or a
// fault in the network.
func (p Portal) ended(format string, args ...any) error {
	return problem.WithCause(problem.WithHint(fmt.Errorf(format, args...), "run `%s`", p.LoginCommand), problem.SSOLoginEnded)
}

func (p Portal) portalClient(ctx context.Context) (*sso.Client, error) {
	cfg, err := p.Config(ctx)
	if err != nil {
		return nil, err
	}
	return sso.NewFromConfig(cfg, func(o *sso.Options) { o.Region = p.Region }), nil
}
