package awscreds_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token"
)

// hasModes is false on Windows, where the cache relies on its folder's access list.
const hasModes = runtime.GOOS != "windows"

func cacheDir(t *testing.T) string {
	dir, err := awscreds.CacheDir()
	require.NoError(t, err)
	return dir
}

// cached returns the paths of the cache's entries.
func cached(t *testing.T) []string {
	paths, err := filepath.Glob(filepath.Join(cacheDir(t), "*.json"))
	require.NoError(t, err)
	return paths
}

func filesUnder(t *testing.T, dir string) (paths []string) {
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths[1:]
}

func read(t *testing.T, path string) []byte {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

func TestTheCacheIsPrivateAndHoldsNoLongLivedKey(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	w.signer(role(deployer))
	require.Len(t, cached(t), 1)
	for _, path := range filesUnder(t, w.home) {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.True(t, !hasModes || info.Mode().Perm()&0o077 == 0, path)
		if !info.IsDir() {
			assert.NotContains(t, string(read(t, path)), w.alice.SecretAccessKey)
		}
	}
}

func TestAnyChangeOfIdentityMisses(t *testing.T) {
	w := newWorld(t)
	calls := 0
	missesThenHits := func(what string, opts awscreds.Options) {
		t.Helper()
		w.signer(opts)
		w.signer(opts)
		calls++
		require.Equal(t, calls, w.Count("AssumeRole"), what)
	}
	w.config("[profile other]\n" + w.bob.INI())
	w.env(w.alice.Env()...)
	missesThenHits("the first", role(deployer))

	changes := map[string]identity.Identity{
		"Profile":         {RoleARN: deployer, Profile: "other"},
		"RoleARN":         {RoleARN: ci},
		"ExternalID":      {RoleARN: deployer, ExternalID: "same"},
		"SessionName":     {RoleARN: deployer, SessionName: "same"},
		"SourceIdentity":  {RoleARN: deployer, SourceIdentity: "same"},
		"SessionTags":     {RoleARN: deployer, SessionTags: map[string]string{"a": "bc"}},
		"DurationSeconds": {RoleARN: deployer, DurationSeconds: 1000},

		"ForwardSessionName": {RoleARN: deployer, ForwardSessionName: true},
		"AssumeRoles":        {AssumeRoles: []identity.AssumeRole{{RoleARN: deployer, Policy: "{}"}}},
	}
	for field := range reflect.TypeFor[identity.Identity]().Fields() {
		if strings.HasPrefix(field.Name, "SSO") {
			continue // As Profile does, these choose the keys that ask.
		}
		require.Contains(t, changes, field.Name, "a new option must be part of the cache key")
		missesThenHits(field.Name, awscreds.Options{Identity: changes[field.Name]})
	}
	missesThenHits("a tag split elsewhere", awscreds.Options{Identity: identity.Identity{RoleARN: deployer, SessionTags: map[string]string{"ab": "c"}}})

	w.env("AWS_ENDPOINT_URL_STS=" + w.URL + "/")
	missesThenHits("the endpoint", role(deployer))
	w.env(w.AddUser(awstest.User{Name: "alice"}).Env()...)
	missesThenHits("rotated keys", role(deployer))
	w.env("AWS_SECRET_ACCESS_KEY=wrong")
	assert.Contains(t, w.failure(role(deployer)), "SignatureDoesNotMatch", "the key's id alone does not open the cache")
	calls++

	settings := "[profile base]\n" + w.bob.INI() + "[profile ops]\nsource_profile = base\n"
	for _, line := range []string{"role_arn = " + ci, "external_id = xx", "role_session_name = yy", "duration_seconds = 900", "region = us-east-1"} {
		settings += line + "\n"
		w.config(settings)
		missesThenHits(line, profile("ops"))
	}
}

func TestAFaultyCacheIsPassedOver(t *testing.T) {
	replace := func(old, replacement string) func(*testing.T, string) error {
		return func(t *testing.T, path string) error {
			return os.WriteFile(path, bytes.Replace(read(t, path), []byte(old), []byte(replacement), 1), 0o600)
		}
	}
	damages := map[string]func(t *testing.T, path string) error{
		"cut short":             func(_ *testing.T, path string) error { return os.Truncate(path, 40) },
		"a changed secret":      replace(`"secretAccessKey":"`, `"secretAccessKey":"x`),
		"a later expiry":        replace(`"expires":"2`, `"expires":"3`),
		"a newer format":        replace(`"version":1`, `"version":2`),
		"a folder for the file": func(_ *testing.T, path string) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o700)) },
		"a file for the folder": func(_ *testing.T, path string) error {
			return errors.Join(os.RemoveAll(filepath.Dir(path)), os.WriteFile(filepath.Dir(path), nil, 0o600))
		},
	}
	if hasModes {
		damages["an open file"] = func(_ *testing.T, path string) error { return os.Chmod(path, 0o644) }
		damages["an open folder"] = func(_ *testing.T, path string) error { return os.Chmod(filepath.Dir(path), 0o777) }
		damages["a link"] = func(_ *testing.T, path string) error {
			return errors.Join(os.Rename(path, path+".real"), os.Symlink(path+".real", path))
		}
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.env(w.alice.Env()...)
			w.signer(role(deployer))
			require.NoError(t, damage(t, cached(t)[0]))
			assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(role(deployer)))
			assert.Equal(t, 2, w.Count("AssumeRole"))
		})
	}
}

func TestAnEntryUnderAnothersNameIsNotServed(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	w.signer(role(ci))
	stolen := read(t, cached(t)[0])
	w.signer(role(deployer))
	for _, path := range cached(t) {
		require.NoError(t, os.WriteFile(path, stolen, 0o600))
	}
	assert.Equal(t, session("deployer", "EKSGetTokenAuth"), w.signer(role(deployer)))
}

func TestNoCacheNeitherReadsNorWrites(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	uncached := role(deployer)
	uncached.NoCache = true
	w.signer(uncached)
	assert.Empty(t, filesUnder(t, w.home))
	w.signer(role(deployer))
	w.signer(uncached)
	assert.Equal(t, 3, w.Count("AssumeRole"))
}

func TestConcurrentCallersShareOneCall(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			_, err := token.Get(t.Context(), "orchid", role(deployer))
			assert.NoError(t, err)
		})
	}
	callers.Wait()
	assert.Equal(t, 1, w.Count("AssumeRole"))
}

func TestOldFilesArePrunedAndClearRemovesTheRest(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	count, err := awscreds.ClearCache()
	require.NoError(t, err)
	assert.Zero(t, count)

	w.signer(role(ci))
	old, foreign := cached(t)[0], filepath.Join(cacheDir(t), "notes.txt")
	require.NoError(t, os.WriteFile(foreign, nil, 0o600))
	for _, path := range filesUnder(t, cacheDir(t)) {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-48*time.Hour)))
	}
	w.signer(role(deployer))
	assert.NoFileExists(t, old)

	// The next write comes too soon to list the folder again.
	old = cached(t)[0]
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-48*time.Hour)))
	w.signer(role(ci))
	assert.FileExists(t, old)

	count, err = awscreds.ClearCache()
	require.NoError(t, err)
	assert.Equal(t, 2, count)
	assert.Equal(t, []string{foreign}, filesUnder(t, cacheDir(t)))
}

// The CLI catches signals only from that call on.
func TestBeforeWaitingIsCalledOnlyWhenThereIsAWait(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	waits := func(opts awscreds.Options) (called bool) {
		opts.Region, opts.BeforeWaiting = awstest.Region, func() { called = true }
		_, err := awscreds.Retrieve(t.Context(), opts)
		require.NoError(t, err)
		return called
	}
	uncached := role(deployer)
	uncached.NoCache = true
	assert.False(t, waits(awscreds.Options{}), "keys at hand")
	assert.True(t, waits(role(deployer)), "a miss")
	assert.False(t, waits(role(deployer)), "a hit")
	assert.True(t, waits(uncached), "no cache")
}
