package sso

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sso"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// Logout ends the login at AWS and removes it. It is removed even if AWS cannot be told, which is an error. Logout
// reports whether a login was stored. One that another portal has left under the same name does not count, and stays.
func (p Portal) Logout(ctx context.Context) (found bool, err error) {
	if _, err := os.Stat(p.path()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	// A renewal that is under way must not put the login back.
	unlock, _ := privatefile.Lock(ctx, p.lockPath(), renew.Patience)
	defer unlock()
	if p.OtherPortal() != "" {
		return false, nil
	}
	untold := p.endAtAWS(ctx)
	if untold != nil && ctx.Err() != nil {
		return true, ctx.Err()
	}
	if err := privatefile.Remove(p.path()); err != nil {
		return true, problem.WithHint(fmt.Errorf("logging out: %w", err), "remove that file by hand")
	}
	if untold != nil && problem.CauseOf(untold) != problem.SSOLoginEnded {
		return true, problem.WithHint(fmt.Errorf("the login is gone from this machine, but still holds at AWS: %w", untold),
			"sign out at %s", p.StartURL)
	}
	return true, nil
}

func (p Portal) endAtAWS(ctx context.Context) error {
	login, err := p.load()
	if err == nil && time.Now().After(login.end) { // Its refresh token may still hold, and only a live token can end that.
		login, err = p.successor(ctx, login)
	}
	if err != nil {
		return err
	}
	client, err := p.portalClient(ctx)
	if err != nil {
		return err
	}
	if _, err := client.Logout(ctx, &sso.LogoutInput{AccessToken: &login.AccessToken}); err != nil {
		return p.explain(err, "ending "+p.String(), checkSettings)
	}
	return nil
}
