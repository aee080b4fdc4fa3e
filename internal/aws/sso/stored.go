package sso

import (
	"context"
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstime"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// stored is the AWS CLI's file for a login.
type stored struct {
	StartURL     string `json:"startUrl"`
	Region       string `json:"region"`
	AccessToken  string `json:"accessToken"`
	ExpiresAt    string `json:"expiresAt"`
	RefreshToken string `json:"refreshToken,omitempty"`
	registration

	end time.Time
	// cannotRenew is set if the login lacks what a renewal takes.
	cannotRenew error
}

func (s stored) End() time.Time { return s.end }

func (s stored) Grant() (string, error) { return s.RefreshToken, s.cannotRenew }

func (s stored) Encode() []byte {
	data, _ := json.Marshal(s) // It holds only strings.
	return data
}

// registration is the OAuth client that a login was given to.
type registration struct {
	ClientID              string `json:"clientId,omitempty"`
	ClientSecret          string `json:"clientSecret,omitempty"`
	RegistrationExpiresAt string `json:"registrationExpiresAt,omitempty"`
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func (p Portal) key() string { return fmt.Sprintf("%x", sha1.Sum([]byte(p.Name()))) }

func (p Portal) path() string { return filepath.Join(p.Home, ".aws", "sso", "cache", p.key()+".json") }

// ownFile names a file of ours about the login. It is outside the cache folder, where other tools take every file for JSON.
func (p Portal) ownFile(extension string) string {
	return filepath.Join(p.Home, ".aws", "sso", "eksauth-"+p.key()+"."+extension)
}

func (p Portal) lockPath() string { return p.ownFile("lock") }

// load reads the stored login.
func (p Portal) load() (login stored, err error) {
	data, err := renew.ReadFile(p.path())
	if errors.Is(err, fs.ErrNotExist) {
		return login, p.ended("there is no SSO login to %q", p.Name())
	} else if err != nil {
		return login, problem.WithCause(problem.WithHint(fmt.Errorf("reading %s: %w", p, err), "check the file's owner and mode"), problem.BadCredentials)
	}
	if err = json.Unmarshal(data, &login); err == nil {
		login.end, err = awstime.Parse(login.ExpiresAt)
	}
	if err != nil || login.AccessToken == "" {
		return stored{}, p.ended("%s is damaged in %s", p, p.path())
	}
	clientEnd, err := awstime.Parse(login.RegistrationExpiresAt)
	if login.RefreshToken == "" || login.ClientID == "" || login.ClientSecret == "" || err == nil && time.Now().After(clientEnd) {
		login.cannotRenew = p.ended("%s has expired", p)
	}
	return login, nil
}

// save stores a new login in place of any other.
func (p Portal) save(ctx context.Context, login stored) error {
	// A renewal that is under way must not put the old login back.
	unlock, _ := privatefile.Lock(ctx, p.lockPath(), renew.Patience)
	defer unlock()
	room, err := privatefile.Reserve(p.path())
	if err == nil {
		defer room.Release()
		err = room.Commit(login.Encode())
	}
	return renew.CannotStore("storing "+p.String(), p.path(), err)
}
