package awscreds

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/gofrs/flock"
)

const (
	// renewBefore is how long before their end cached credentials are replaced.
	renewBefore = 5 * time.Minute
	lockPoll    = 20 * time.Millisecond
)

// cacheKey is a digest of all that decides whose credentials an entry holds, and the name of its file.
type cacheKey string

// cacheKey digests parts with the settings that choose the service's endpoint, so that what an emulator issued is
// never used for AWS, and with the profile's own settings.
func (s *settings) cacheKey(service string, parts ...string) cacheKey {
	return cacheKey(digest(append([]string{
		service, s.env.BaseEndpoint, os.Getenv("AWS_ENDPOINT_URL_" + strings.ToUpper(service)),
		s.profile.BaseEndpoint, s.profile.Services.ServiceValues[service]["endpoint_url"], s.profile.Region,
	}, parts...)...))
}

// digest hashes each part with its length, so that no two lists give the same input.
func digest(parts ...string) string {
	hash := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// cache keeps temporary credentials on disk, for all of a user's processes. No fault in it is fatal.
type cache struct {
	off bool
	// patient makes it outwait another process that is asking for an MFA code, rather than ask for a second one.
	patient bool
	warn    func(format string, args ...any)
}

// get returns the credentials cached under key, or else fetches and stores them. Of the processes that miss at once,
// one fetches and the rest wait for its result.
func (c cache) get(ctx context.Context, key cacheKey, fetch func() (aws.Credentials, error)) (aws.Credentials, error) {
	if c.off {
		return fetch()
	}
	dir, err := openCacheDir()
	if err != nil {
		c.warn("not caching credentials: %v", err)
		return fetch()
	}
	if cached := dir.read(key); cached.fresh() {
		return cached.credentials(), nil
	}
	defer c.lock(ctx, key)()
	cached := dir.read(key)
	if cached.fresh() {
		return cached.credentials(), nil
	}
	creds, err := fetch()
	if err != nil {
		if ctx.Err() == nil && time.Until(cached.Expires) > ExpiryMargin {
			c.warn("the cached session ends at %s and could not be renewed", cached.Expires.Format(time.RFC3339))
			return cached.credentials(), nil
		}
		return creds, err
	}
	if creds.HasKeys() && creds.SessionToken != "" && creds.CanExpire {
		if err := dir.write(key, creds); err != nil {
			c.warn("not caching credentials: %v", err)
		}
	}
	return creds, nil
}

// lock keeps the user's other processes from the same work. The system releases it if its holder dies. It only saves
// calls and prompts, so work goes on without it when it cannot be had.
func (c cache) lock(ctx context.Context, key cacheKey) (unlock func()) {
	if c.off {
		return func() {}
	}
	dir, err := openCacheDir()
	if err != nil {
		return func() {}
	}
	lock := flock.New(filepath.Join(string(dir), string(key)+".lock"), flock.SetPermissions(0o600))
	heldByAnother := func(wait time.Duration) bool {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		_, err := lock.TryLockContext(ctx, lockPoll)
		return errors.Is(err, context.DeadlineExceeded)
	}
	if !c.patient {
		heldByAnother(callTimeout)
	} else if heldByAnother(time.Second) {
		c.warn("waiting for another eksauth, which may be asking for the MFA code in its own terminal")
		heldByAnother(personTimeout)
	}
	return func() { _ = lock.Close() }
}
