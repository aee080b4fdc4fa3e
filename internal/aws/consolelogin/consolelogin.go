// Package consolelogin reads and renews the session that `aws login` leaves in a file.
//
// The SDK renews such a session only once it has ended, and truncates its file to store the next. So it is given a
// private copy that has ended, and only signs and sends the request. Package renew stores the answer.
package consolelogin

import (
	"cmp"
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials/logincreds"
	"github.com/aws/aws-sdk-go-v2/service/signin"
	"github.com/aws/aws-sdk-go-v2/service/signin/types"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstime"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// renewEarly is the AWS CLI's.
const renewEarly = 5 * time.Minute

// errEnded starts the error for a session that is missing, damaged, or that AWS will not renew. Only `aws login` mends it.
var errEnded = problem.WithCause(errors.New("the console login has ended"), problem.ConsoleLoginEnded)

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
		Name: "the console login", Path: path, LockPath: path + ".lock", Early: renewEarly, Ended: problem.ConsoleLoginEnded,
		Load: func() (session, error) { return load(path) },
		Renew: func(ctx context.Context, old session) (session, error) {
			cfg, err := config(ctx)
			if err != nil {
				return session{}, err
			}
			return old.successor(ctx, renew.Config(cfg), path)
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
	data, err := renew.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, fmt.Errorf("%w: no session is stored", errEnded)
	} else if err != nil {
		return s, problem.WithCause(problem.WithHint(fmt.Errorf("reading the console login: %w", err), "check the file's owner and mode"), problem.BadCredentials)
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

func damaged(path string) error { return fmt.Errorf("%w: %s is damaged", errEnded, path) }

func (s session) End() time.Time { return s.end }

func (s session) Grant() (string, error) { return s.RefreshToken, nil }

func (s session) Encode() []byte {
	s.Keys.ExpiresAt = s.end.UTC().Format(time.RFC3339)
	whole := maps.Clone(s.whole)
	whole["accessToken"], whole["refreshToken"] = s.Keys, s.RefreshToken
	data, _ := json.Marshal(whole) // It came from JSON.
	return data
}

// successor trades the session's refresh token for a new session.
func (s session) successor(ctx context.Context, cfg aws.Config, path string) (session, error) {
	if block, _ := pem.Decode([]byte(s.DPoPKey)); block == nil { // The SDK would panic.
		return session{}, damaged(path)
	}
	s.end = time.Unix(0, 0)
	ended, err := privatefile.Draft(path, s.Encode())
	if err != nil {
		return session{}, renew.CannotStore("renewing the console login", path, err)
	}
	defer os.Remove(ended)
	client := &watchedClient{Client: signin.NewFromConfig(cfg)}
	_, err = logincreds.New(client, ended).Retrieve(ctx)
	if denial, ok := errors.AsType[*types.AccessDeniedException](client.failure); ok && denial.Error_ == types.OAuth2ErrorCodeInsufficientPermissions {
		return session{}, problem.WithCause(problem.New("AWS would not renew the console login, for want of a permission ("+string(denial.Error_)+")",
			"ask your administrator to allow signin:CreateOAuth2Token for your user or role; logging in again does not help"), problem.BadCredentials)
	}
	if code := awscall.Code(client.failure); code == "AccessDeniedException" || code == "ValidationException" {
		return session{}, fmt.Errorf("%w: %w", errEnded, awscall.Explain(client.failure, "AWS would not renew it", ""))
	}
	answer := client.answer
	if answer == nil {
		return session{}, problem.WithCause(awscall.Explain(cmp.Or(client.failure, err), "renewing the console login", "try again shortly"), problem.BadCredentials)
	}
	s.Keys.AccessKeyID, s.Keys.SecretAccessKey = aws.ToString(answer.AccessToken.AccessKeyId), aws.ToString(answer.AccessToken.SecretAccessKey)
	s.Keys.SessionToken = aws.ToString(answer.AccessToken.SessionToken)
	s.RefreshToken = cmp.Or(aws.ToString(answer.RefreshToken), s.RefreshToken)
	s.end = time.Now().Add(time.Duration(aws.ToInt32(answer.ExpiresIn)) * time.Second).Truncate(time.Second)
	return s, nil
}

// watchedClient keeps AWS's answer from the SDK's provider, which would lose it if it could not write it to the copy,
// and which replaces a refusal by words of its own.
type watchedClient struct {
	*signin.Client
	answer  *types.CreateOAuth2TokenResponseBody
	failure error
}

func (c *watchedClient) CreateOAuth2Token(ctx context.Context, in *signin.CreateOAuth2TokenInput, options ...func(*signin.Options)) (*signin.CreateOAuth2TokenOutput, error) {
	out, err := c.Client.CreateOAuth2Token(ctx, in, options...)
	if err == nil && (out.TokenOutput == nil || out.TokenOutput.AccessToken == nil || aws.ToString(out.TokenOutput.AccessToken.AccessKeyId) == "") {
		err = awscall.ErrEmptyAnswer
	}
	if c.failure = err; err == nil {
		c.answer = out.TokenOutput
	}
	return nil, errors.New("the answer is kept from the SDK")
}
