package sso

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/sso"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// Logout ends the login at AWS and removes it, with the role sessions that the AWS CLI has cached. They are removed
// even if AWS cannot be told, which is an error. It reports whether a login was stored.
func (p Portal) Logout(ctx context.Context) (found bool, err error) {
	if _, err := os.Stat(p.path()); errors.Is(err, fs.ErrNotExist) {
		return false, p.removeAWSCLISessions()
	}
	// A renewal that is under way must not put the login back.
	unlock, _ := privatefile.Lock(ctx, p.lockPath(), renew.Patience)
	defer unlock()
	untold := p.endAtAWS(ctx)
	if untold != nil && ctx.Err() != nil {
		return true, ctx.Err()
	}
	if err := errors.Join(remove(p.path()), p.removeAWSCLISessions()); err != nil {
		return true, err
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

// removeAWSCLISessions removes the role sessions that the AWS CLI got from any SSO login, as its own logout does: a
// file does not say which login it came from. The AWS CLI gets those of other logins again.
func (p Portal) removeAWSCLISessions() error {
	folder := filepath.Join(p.Home, ".aws", "cli", "cache")
	files, _ := os.ReadDir(folder) // What we cannot read, the AWS CLI cannot use.
	for _, file := range files {
		var session struct{ ProviderType string }
		path := filepath.Join(folder, file.Name())
		if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &session) == nil && session.ProviderType == "sso" {
			if err := remove(path); err != nil {
				return err
			}
		}
	}
	return nil
}

func remove(path string) error {
	if err := privatefile.Remove(path); err != nil {
		return problem.WithHint(fmt.Errorf("logging out: %w", err), "remove that file by hand")
	}
	return nil
}
