package awscreds

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"path/filepath"
	"syscall"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

const (
	// renewBefore is how long before their end cached credentials are replaced.
	renewBefore = 5 * time.Minute
	// renewalPatience is how long a renewal may take while the old credentials would still do.
	renewalPatience = 1500 * time.Millisecond
)

// cacheKey is a digest of all that decides whose credentials an entry holds, and the name of its file.
type cacheKey string

// cacheKey digests parts together with the profile's region and the service's endpoint settings, so that a session from
// an emulator is never used for AWS. The order of the parts belongs to the cache's format.
func (s *settings) cacheKey(service string, parts ...string) cacheKey {
	e := s.endpoints(service)
	return cacheKey(digest(append([]string{service, e[1], e[0], e[3], e[2], s.profile.Text("region")}, parts...)...))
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
	Options
	// slowStep, if set, says what a fetch may be doing that waits for a person. Such a fetch gets no short deadline, and
	// another process that is at it is waited for, so that the person is not asked twice.
	slowStep string
	// login is the SSO login that what it stores goes back to, or anyLogin, or nil for none.
	login *sso.Portal
}

// get returns the credentials cached under key, or else fetches and stores them. Of the processes that miss at once,
// one fetches and the rest wait for its result.
func (c cache) get(ctx context.Context, key cacheKey, fetch func(context.Context) (aws.Credentials, error)) (aws.Credentials, error) {
	if c.NoCache {
		return fetch(ctx)
	}
	dir, err := openCacheDir()
	if err != nil {
		c.Warnf("not caching credentials: %v", err)
		return fetch(ctx)
	}
	cached := dir.read(key)
	if cached.fresh() {
		return cached.credentials(), nil
	}
	c.beforeWaiting()
	renewal := ctx
	if cached.usable() && c.slowStep == "" {
		var cancel context.CancelFunc
		renewal, cancel = context.WithTimeout(ctx, renewalPatience)
		defer cancel()
	}
	defer c.lock(renewal, filepath.Join(string(dir), string(key)+".lock"))()
	if cached = dir.read(key); cached.fresh() {
		return cached.credentials(), nil
	}
	creds, err := fetch(renewal)
	if err != nil {
		if ctx.Err() == nil && cached.usable() {
			c.Warnf("using a cached session that ends within five minutes, since it could not be renewed")
			return cached.credentials(), nil
		}
		return creds, err
	}
	if creds.HasKeys() && creds.CanExpire {
		if err := dir.write(key, creds, c.login); err != nil {
			c.Warnf("not caching credentials in %s: %v", dir, withoutFileName(err))
		}
	}
	return creds, nil
}

// withoutFileName returns the system's reason for a failure, so that a full disk gives the same warning for every entry.
func withoutFileName(err error) error {
	if reason, ok := errors.AsType[syscall.Errno](err); ok {
		return reason
	}
	return err
}

// lock keeps the user's other processes from the same work. It only saves calls and prompts, so work goes on without
// it when it cannot be had.
func (c cache) lock(ctx context.Context, path string) (unlock func()) {
	if c.slowStep == "" {
		unlock, _ = privatefile.Lock(ctx, path, awscall.Deadline)
		return unlock
	}
	defer c.waitForPerson()()
	// Profiles that share a source take turns within this process first, so that they do not report each other.
	endTurn, err := takeTurn(ctx, path)
	if err != nil {
		return func() {}
	}
	unlockFile, heldByAnother := privatefile.Lock(ctx, path, time.Second)
	if heldByAnother {
		unlockFile()
		c.Warnf("waiting for another eksauth, which may be %s", c.slowStep)
		unlockFile, _ = privatefile.Lock(ctx, path, personTimeout)
	}
	return func() { unlockFile(); endTurn() }
}
