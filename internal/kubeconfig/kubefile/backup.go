package kubefile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// backup is the path of a copy of a mounted file, from before the last write in place.
type backup string

// backupsOf returns the places for a file's copy: beside it, and among the temporary files, which all users share.
func backupsOf(path string) []backup {
	beside, digest := path+".eksauth-backup", sha256.Sum256(fmt.Append(nil, os.Getuid(), path))
	return []backup{backup(beside), backup(filepath.Join(os.TempDir(), fmt.Sprintf("%s-%x", filepath.Base(beside), digest[:8])))}
}

// pending is the path of a file that exists from before a write's first byte until after its last. It holds a digest of
// the new text. With that and the copy, the next run can tell whether a kill left the file whole.
func (b backup) pending() string { return string(b) + ".pending" }

func digestOf(data []byte) []byte { return fmt.Appendf(nil, "%x\n", sha256.Sum256(data)) }

// keepCopy saves old in an owner-only file, in the first place that can take one, and notes that data is to be written.
func keepCopy(path string, old, data []byte) (b backup, err error) {
	for _, b = range backupsOf(path) {
		if err = privatefile.Write(string(b), old); err == nil {
			return b, privatefile.Write(b.pending(), digestOf(data))
		}
	}
	return b, err
}

func (b backup) endWrite() { _ = os.Remove(b.pending()) }

func (b backup) howToRestore(path string) string {
	return fmt.Sprintf("to go back to the text from before that write, run `%s`", shell.Command("cp", string(b), path))
}

// checkNotCutShort fails if a write in place did not end, and data is neither the old text nor the new. Half of each
// can be valid YAML, and the next write would then save it over the only good copy.
func checkNotCutShort(path string, data []byte) error {
	for _, b := range backupsOf(privatefile.RealPath(path)) {
		if !privatefile.IsOurs(b.pending()) || !privatefile.IsOurs(string(b)) {
			continue
		}
		old, oldErr := os.ReadFile(string(b))
		digest, digestErr := os.ReadFile(b.pending())
		if cmp.Or(oldErr, digestErr) == nil && !bytes.Equal(data, old) && !bytes.Equal(digestOf(data), digest) {
			return problem.WithHint(fmt.Errorf("%s may be damaged, since a write to it was cut short; a copy of the old file is in %s", path, b),
				"%s; if the file is as you want it, remove the copy", b.howToRestore(path))
		}
	}
	return nil
}

// WithBackupHint adds to the hint of an error about a file's text that there is a copy of the file, if there is.
func WithBackupHint(err error, path string) error {
	if err == nil {
		return nil
	}
	for _, b := range backupsOf(privatefile.RealPath(path)) {
		if privatefile.IsOurs(string(b)) {
			return problem.WithHint(err, "%s; the file as it was before eksauth last wrote it in place is in %s", cmp.Or(problem.Hint(err), "mend it"), b)
		}
	}
	return err
}
