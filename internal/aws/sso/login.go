package sso

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

const (
	// defaultScope lets a login list roles and get their sessions.
	defaultScope = "sso:account:access"
	// approvalPatience is as long as AWS's codes last.
	approvalPatience = 10 * time.Minute
)

// Approval is what a person has to do for a login to go on.
type Approval struct {
	// Address is the page to open.
	Address string
	// Code is what that page will show, in the device flow. Without one, the browser must be on this machine.
	Code string
}

// Login starts a new login and stores it in place of any other. It calls ask once, and waits for the person.
//
// It uses PKCE with a redirect to loopback, unless device is set or the settings are inline, which the AWS CLI too
// leaves to the device flow.
func (p Portal) Login(ctx context.Context, device bool, ask func(Approval)) error {
	if !strings.HasPrefix(strings.ToLower(p.StartURL), "https://") {
		return problem.New("sso_start_url does not start with https://", "copy the address of your AWS access portal into it")
	}
	client, err := p.oidcClient(ctx)
	if err != nil {
		return err
	}
	flow := p.redirectFlow
	if device || p.Session == "" {
		flow = p.deviceFlow
	}
	waiting, cancel := context.WithTimeout(ctx, approvalPatience)
	defer cancel()
	login, err := flow(waiting, client, ask)
	switch code := awscall.Code(err); {
	case err == nil:
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errDenied) || code == "AccessDeniedException":
		return problem.WithHint(fmt.Errorf("%s was denied", p), "run `%s` again and allow it, or ask your administrator for access", p.LoginCommand)
	case waiting.Err() != nil || code == "ExpiredTokenException":
		return problem.WithHint(fmt.Errorf("%s was not approved in time", p), "run `%s` again", p.LoginCommand)
	default:
		return awscall.Explain(err, "starting "+p.String(), "check that sso_start_url is the address that AWS gave your access portal, and sso_region its region")
	}
	// A renewal that is under way must not put the old login back.
	unlock, _ := privatefile.Lock(ctx, p.lockPath(), renew.Patience)
	defer unlock()
	return p.save(login)
}

var errDenied = errors.New("denied")

// scopes are those to register with. Only a login that has some can be renewed, and inline settings cannot give any.
func (p Portal) scopes() []string {
	switch {
	case p.Session == "":
		return nil
	case len(p.Scopes) == 0:
		return []string{defaultScope}
	}
	return p.Scopes
}

// register makes a new OAuth client. One for each login costs a call, and none can be stale.
func (p Portal) register(ctx context.Context, client *ssooidc.Client, in ssooidc.RegisterClientInput) (registration, *ssooidc.RegisterClientOutput, error) {
	in.ClientName, in.ClientType, in.Scopes = new("eksauth"), new("public"), p.scopes()
	out, err := client.RegisterClient(ctx, &in)
	if err != nil {
		return registration{}, nil, err
	}
	if aws.ToString(out.ClientId) == "" {
		return registration{}, nil, errEmptyAnswer
	}
	return registration{*out.ClientId, aws.ToString(out.ClientSecret), timestamp(time.Unix(out.ClientSecretExpiresAt, 0))}, out, nil
}
