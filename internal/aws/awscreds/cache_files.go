package awscreds

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

const (
	// cacheFormat is the version of an entry. One of another version is a miss.
	cacheFormat = 1
	// keepFiles is longer than any session lasts.
	keepFiles     = 24 * time.Hour
	maxEntryBytes = 64 << 10
	// prunedMarker is an empty file, whose time says when old files were last removed.
	prunedMarker = "pruned"
	pruneEvery   = time.Hour
)

// entry is one file of the cache. Its zero value is a miss.
type entry struct {
	Version         int       `json:"version"`
	AccessKeyID     string    `json:"accessKeyId"`
	SecretAccessKey string    `json:"secretAccessKey"`
	SessionToken    string    `json:"sessionToken"`
	Issued          time.Time `json:"issued"`
	Expires         time.Time `json:"expires"`
	// Checksum covers the key too, so an entry that is damaged, or is under another's name, is a miss.
	Checksum string `json:"checksum"`
	// Login lets a logout find the session. It is a digest of the name of the SSO login that the session goes back to,
	// or noLogin, or empty if that is not known.
	Login string `json:"login,omitempty"`
	// Portal is a digest of that login's address, since two config files can give one name to two portals.
	Portal string `json:"portal,omitempty"`
}

// noLogin marks a session that goes back to no SSO login.
const noLogin = "none"

// anyLogin is the login of a credential_process, which may have used any.
var anyLogin = new(sso.Portal)

func portalDigest(login sso.Portal) string { return digest(sso.NormalStartURL(login.StartURL)) }

// mayComeOf reports whether the entry holds a session that goes back to the login, or is not known not to.
func (e entry) mayComeOf(login sso.Portal) bool {
	if e.Login == "" {
		return e.Version == cacheFormat
	}
	return e.Login == digest(login.Name()) && (e.Portal == "" || e.Portal == portalDigest(login))
}

func (e entry) checksum(key cacheKey) string {
	return digest(string(key), e.AccessKeyID, e.SecretAccessKey, e.SessionToken,
		e.Issued.UTC().Format(time.RFC3339), e.Expires.UTC().Format(time.RFC3339))
}

// fresh reports whether the entry is not yet due for renewal. A very short session is used for half its life.
func (e entry) fresh() bool {
	return time.Until(e.Expires) > min(renewBefore, e.Expires.Sub(e.Issued).Abs()/2)
}

// usable reports whether the entry would still do if it could not be renewed.
func (e entry) usable() bool { return time.Until(e.Expires) > ExpiryMargin }

func (e entry) credentials() aws.Credentials {
	return aws.Credentials{
		AccessKeyID: e.AccessKeyID, SecretAccessKey: e.SecretAccessKey, SessionToken: e.SessionToken,
		CanExpire: true, Expires: e.Expires,
	}
}

// CacheDir returns the folder of the cache, which need not exist.
func CacheDir() (string, error) {
	base, err := os.UserCacheDir()
	return filepath.Join(base, "eksauth", "credentials"), err
}

// cacheDir is the path of a folder that only this user can enter.
type cacheDir string

func openCacheDir() (cacheDir, error) {
	path, err := CacheDir()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(path, 0o700); err == nil {
			info, err = os.Stat(path)
		}
	}
	if err != nil {
		return "", err
	}
	if !info.IsDir() || !isPrivate(info) {
		return "", fmt.Errorf("%s is not a folder that only you can use; remove it, or run `%s`", path, shell.Command("chmod", "700", path))
	}
	return cacheDir(path), nil
}

func (dir cacheDir) path(key cacheKey) string { return filepath.Join(string(dir), string(key)+".json") }

func (dir cacheDir) read(key cacheKey) entry {
	info, err := os.Lstat(dir.path(key))
	if err != nil || !info.Mode().IsRegular() || !isPrivate(info) || info.Size() > maxEntryBytes {
		return entry{}
	}
	var e entry
	data, err := os.ReadFile(dir.path(key))
	if err != nil || json.Unmarshal(data, &e) != nil || e.Version != cacheFormat || e.Checksum != e.checksum(key) {
		return entry{}
	}
	return e
}

// write replaces the entry. What a crash damages fails its checksum.
func (dir cacheDir) write(key cacheKey, creds aws.Credentials, login *sso.Portal) error {
	dir.prune()
	e := entry{
		Version: cacheFormat, AccessKeyID: creds.AccessKeyID, SecretAccessKey: creds.SecretAccessKey, SessionToken: creds.SessionToken,
		Issued: time.Now().UTC().Truncate(time.Second), Expires: creds.Expires.UTC().Truncate(time.Second),
	}
	e.Checksum = e.checksum(key)
	if login == nil {
		e.Login = noLogin
	} else if login != anyLogin {
		e.Login, e.Portal = digest(login.Name()), portalDigest(*login)
	}
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	if err := privatefile.WriteUnsynced(dir.path(key), data); err != nil || e.Portal == "" {
		return err
	}
	// A logout removes the login first, and then its sessions. So if the login is still there, any logout will find
	// this entry; and if it is gone, the logout may have missed it.
	if _, err := login.StoredToken(); problem.CauseOf(err) == problem.SSOLoginEnded {
		_ = os.Remove(dir.path(key)) // The logout may have been quicker.
	}
	return nil
}

// prune removes files too old to be of use. It lists the folder once in pruneEvery at most, or a run over thousands of
// accounts would spend most of its time here.
func (dir cacheDir) prune() {
	marker := filepath.Join(string(dir), prunedMarker)
	if info, err := os.Stat(marker); err == nil && time.Since(info.ModTime()).Abs() < pruneEvery {
		return
	}
	_ = privatefile.WriteUnsynced(marker, nil) // Without it, the next write prunes again.
	files, _ := dir.files()
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > keepFiles {
			_ = os.Remove(filepath.Join(string(dir), file.Name()))
		}
	}
}

// files lists the cache's own files: those named by a key.
func (dir cacheDir) files() ([]fs.DirEntry, error) {
	files, err := os.ReadDir(string(dir))
	return slices.DeleteFunc(files, func(file fs.DirEntry) bool {
		key, _, _ := strings.Cut(file.Name(), ".")
		return len(key) != hex.EncodedLen(sha256.Size)
	}), err
}

// ClearCache removes every cached session, and returns how many there were.
func ClearCache() (int, error) {
	return removeFromCache(func(cacheDir, cacheKey) bool { return true })
}

func removeFromCache(unwanted func(cacheDir, cacheKey) bool) (sessions int, err error) {
	path, err := CacheDir()
	if err != nil {
		return 0, problem.WithHint(fmt.Errorf("finding the cache: %w", err), "set HOME")
	}
	files, err := cacheDir(path).files()
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	_ = os.Remove(filepath.Join(path, prunedMarker)) // It holds nothing, but an emptied folder should look empty.
	for _, file := range files {
		if key, _, _ := strings.Cut(file.Name(), "."); !unwanted(cacheDir(path), cacheKey(key)) {
			continue
		}
		if failure := os.Remove(filepath.Join(path, file.Name())); failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			err = failure
		} else if filepath.Ext(file.Name()) == ".json" {
			sessions++
		}
	}
	if err != nil {
		return sessions, problem.WithHint(fmt.Errorf("clearing the cache: %w", err), "remove %s by hand", path)
	}
	return sessions, nil
}
