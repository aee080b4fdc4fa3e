// Package consolelogin reads and renews the session that `aws login` leaves in a file.
//
// The SDK renews such a session only once it has ended, and truncates its file to store the next. So it is given a
// private copy that has ended, and its result replaces the real file.
package consolelogin

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/logincreds"
	"github.com/aws/aws-sdk-go-v2/service/signin"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstime"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// renewEarly is the AWS CLI's.
const renewEarly = 5 * time.Minute

// ErrEnded matches the error for a session that is missing, damaged, or that AWS will not renew. Only `aws login`
// mends it. Throttling and network faults never match.
var ErrEnded = errors.New("the console login has ended")

// session is what we read of the file.
type session struct {
	Keys         keys   `json:"accessToken"`
	RefreshToken string `json:"refreshToken"`
	ClientID     string `json:"clientId"`
	DPoPKey      string `json:"dpopKey"`

	end time.Time
	// whole keeps the fields that neither we nor the SDK know.
	whole map[string]any
}

type keys struct {
	AccessKeyID     string `json:"accessKeyId"`
	SecretAccessKey string `json:"secretAccessKey"`
	SessionToken    string `json:"sessionToken"`
	AccountID       string `json:"accountId"`
	ExpiresAt       string `json:"expiresAt"`
}

// Credentials returns the keys of the session stored at path, renewing it if that is due. Only then is config called;
// its region is the one in which the session was made.
func Credentials(ctx context.Context, path string, config func(context.Context) (aws.Config, error)) (aws.Credentials, error) {
	s, err := renew.Login[session]{
		LockPath: path + ".lock", Early: renewEarly,
		Load: func() (session, time.Time, error) {
			s, err := load(path)
			return s, s.end, err
		},
		Renew: func(ctx context.Context, old session) (session, error) {
			cfg, err := config(ctx)
			if err != nil {
				return session{}, err
			}
			return old.renew(ctx, cfg, path)
		},
	}.Live(ctx)
	if err != nil {
		return aws.Credentials{}, err
	}
	return aws.Credentials{
		AccessKeyID: s.Keys.AccessKeyID, SecretAccessKey: s.Keys.SecretAccessKey, SessionToken: s.Keys.SessionToken,
		AccountID: s.Keys.AccountID, CanExpire: true, Expires: s.end,
	}, nil
}

func load(path string) (s session, err error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("%w: no session is stored", ErrEnded)
	} else if err != nil {
		return s, problem.WithHint(fmt.Errorf("reading the console login: %w", err), "check the file's owner and mode")
	}
	if err = errors.Join(json.Unmarshal(data, &s), json.Unmarshal(data, &s.whole)); err == nil {
		s.end, err = awstime.Parse(s.Keys.ExpiresAt)
	}
	needed := []string{s.Keys.AccessKeyID, s.Keys.SecretAccessKey, s.Keys.SessionToken, s.Keys.AccountID, s.RefreshToken, s.ClientID, s.DPoPKey}
	if err != nil || slices.Contains(needed, "") {
		return session{}, damaged(path)
	}
	return s, nil
}

func damaged(path string) error { return fmt.Errorf("%w: %s is damaged", ErrEnded, path) }

// encode returns the file for a session that ends at the given time.
func (s session) encode(end time.Time) []byte {
	s.Keys.ExpiresAt = end.UTC().Format(time.RFC3339)
	s.whole["accessToken"], s.whole["refreshToken"] = s.Keys, s.RefreshToken
	data, _ := json.Marshal(s.whole) // It came from JSON.
	return data
}

func (s session) renew(ctx context.Context, cfg aws.Config, path string) (session, error) {
	if block, _ := pem.Decode([]byte(s.DPoPKey)); block == nil { // The SDK would panic.
		return session{}, damaged(path)
	}
	draft, err := privatefile.Draft(path, s.encode(time.Unix(0, 0)))
	if err != nil {
		return session{}, cannotStore(err, path)
	}
	defer os.Remove(draft)
	client := &watchedClient{Client: signin.NewFromConfig(cfg)}
	if _, err := logincreds.New(client, draft).Retrieve(ctx); err != nil {
		if code := awscall.Code(client.failure); code == "AccessDeniedException" || code == "ValidationException" {
			return session{}, fmt.Errorf("%w: %w", ErrEnded, awscall.Explain(client.failure, "AWS would not renew it", ""))
		}
		return session{}, awscall.Explain(err, "renewing the console login", "try again shortly")
	}
	renewed, err := load(draft)
	if err != nil {
		return session{}, err
	}
	renewed.whole = s.whole
	if err := privatefile.Write(path, renewed.encode(renewed.end)); err != nil {
		return session{}, cannotStore(err, path)
	}
	return renewed, nil
}

func cannotStore(err error, path string) error {
	return problem.WithHint(fmt.Errorf("storing the console login: %w", err), "check that you can write to %s", filepath.Dir(path))
}

// watchedClient keeps AWS's refusal, which the SDK's provider replaces by words of its own.
type watchedClient struct {
	*signin.Client
	failure error
}

func (c *watchedClient) CreateOAuth2Token(ctx context.Context, in *signin.CreateOAuth2TokenInput, options ...func(*signin.Options)) (*signin.CreateOAuth2TokenOutput, error) {
	out, err := c.Client.CreateOAuth2Token(ctx, in, options...)
	c.failure = err
	return out, err
}
