package sso

import (
	"crypto/sha1"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstime"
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

// lockPath is outside the cache folder, where other tools take every file for JSON.
func (p Portal) lockPath() string {
	return filepath.Join(p.Home, ".aws", "sso", "eksauth-"+p.key()+".lock")
}

// load returns the stored login, and when its access token ends.
func (p Portal) load() (login stored, end time.Time, err error) {
	data, err := os.ReadFile(p.path())
	if errors.Is(err, fs.ErrNotExist) {
		return login, end, p.ended("there is no SSO login to %q", p.Name())
	} else if err != nil {
		return login, end, problem.WithHint(fmt.Errorf("reading %s: %w", p, err), "check the file's owner and mode")
	}
	if err = json.Unmarshal(data, &login); err == nil {
		end, err = awstime.Parse(login.ExpiresAt)
	}
	if err != nil || login.AccessToken == "" {
		return stored{}, end, p.ended("%s is damaged in %s", p, p.path())
	}
	return login, end, nil
}

func (p Portal) save(login stored) error {
	data, err := json.Marshal(login)
	if err == nil {
		err = privatefile.Write(p.path(), data)
	}
	if err != nil {
		return problem.WithHint(fmt.Errorf("storing %s: %w", p, err), "check that you can write to %s", filepath.Dir(p.path()))
	}
	return nil
}
