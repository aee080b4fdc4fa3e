package sso

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso/browser"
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

// Login starts a new login and stores it in place of any other. It calls ask once, and waits for the person, or until another
// program has stored a new login.
//
// It uses PKCE with a redirect to loopback, unless device is set or the settings are inline, which the AWS CLI too
// leaves to the device flow.
func (p Portal) Login(ctx context.Context, device bool, ask func(Approval)) error {
	if err := privatefile.CheckWritable(p.path()); err != nil {
		return renew.CannotStore(p.String()+" could not be stored, so it was not started", p.path(), err)
	}
	issuer, err := p.issuer(ctx)
	if err != nil {
		return err
	}
	if region := regionInHost(issuer); region != "" && region != p.Region && issuer.String() != p.StartURL {
		return problem.New(fmt.Sprintf("%s leads to a portal in %s, but sso_region is %s", p.StartURL, region, p.Region),
			"change sso_region to "+region+" in the AWS config file")
	}
	cfg, err := p.Config(ctx)
	if err != nil {
		return err
	}
	flow := p.redirectFlow
	if device || p.Session == "" {
		flow = p.deviceFlow
	}
	// A renewal of the old login is no new one, and keeps its client.
	old, _ := p.load()
	isNew := func(login stored) bool { return old.AccessToken == "" || login.ClientID != old.ClientID }
	waiting, stop := p.untilStored(ctx, isNew)
	defer stop()
	waiting, cancel := context.WithTimeout(waiting, approvalPatience)
	defer cancel()
	login, err := flow(waiting, p.oidcClient(cfg), issuer.String(), ask)
	switch {
	case err == nil:
		return p.save(ctx, login)
	case ctx.Err() != nil:
		return ctx.Err()
	case p.hasStored(isNew):
		return nil
	}
	return problem.WithCause(p.explainLogin(err, waiting.Err() != nil), problem.SSOLoginEnded)
}

// LoginInBrowser is Login that also opens the page. If no browser opens, it calls noBrowser and goes on waiting.
func (p Portal) LoginInBrowser(ctx context.Context, device bool, ask func(Approval), noBrowser func(why error)) error {
	var opening sync.WaitGroup
	defer opening.Wait()
	ctx, done := context.WithCancel(ctx)
	defer done()
	return p.Login(ctx, device, func(approval Approval) {
		ask(approval)
		opening.Go(func() {
			if err := browser.Open(ctx, approval.Address); err != nil {
				noBrowser(err)
			}
		})
	})
}

func (p Portal) explainLogin(err error, timedOut bool) error {
	switch code := awscall.Code(err); {
	case errors.Is(err, errDenied) || code == "AccessDeniedException":
		if code != "" {
			err = denied(descriptionOf(err))
		}
		return problem.WithHint(fmt.Errorf("%s %w", p, err), "run `%s` again and allow it, or ask your administrator for access", p.LoginCommand)
	case timedOut || code == "ExpiredTokenException":
		return problem.WithHint(fmt.Errorf("%s was not approved in time", p), "run `%s` again", p.LoginCommand)
	}
	return awscall.Explain(err, "starting "+p.String(), fmt.Sprintf("check that %s is the address of your AWS access portal, and %s its region", p.StartURL, p.Region))
}

var errDenied = errors.New("was denied")

// denied is errDenied with AWS's description, if that says more.
func denied(description string) error {
	if description == "" || strings.EqualFold(description, "access denied") {
		return errDenied
	}
	return fmt.Errorf("%w (%s)", errDenied, description)
}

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
	out, err := outlastOutage(ctx, func() (*ssooidc.RegisterClientOutput, error) { return client.RegisterClient(ctx, &in) })
	if err != nil {
		return registration{}, nil, described(err)
	}
	if aws.ToString(out.ClientId) == "" {
		return registration{}, nil, awscall.ErrEmptyAnswer
	}
	return registration{*out.ClientId, aws.ToString(out.ClientSecret), timestamp(time.Unix(out.ClientSecretExpiresAt, 0))}, out, nil
}
