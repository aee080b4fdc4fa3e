// Package kubefile works on a user's own kubeconfig file: it finds it, reads it, merges entries
// into it and takes them out again.
//
// Every change goes through Edit, which holds kubectl's lock and replaces the file in one step.
// The lock is only a convention: a tool that ignores it, as the AWS CLI does, can still overwrite
// a change.
package kubefile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Paths returns the files that kubectl would read, as absolute paths: the explicit one if it is
// not "", else those in KUBECONFIG, else ~/.kube/config.
func Paths(explicit string) ([]string, error) {
	given := []string{explicit}
	if explicit == "" {
		given = slices.DeleteFunc(filepath.SplitList(os.Getenv("KUBECONFIG")),
			func(item string) bool { return strings.TrimSpace(item) == "" })
	}
	if len(given) == 0 {
		given = []string{"~/.kube/config"}
	}
	var paths []string
	for _, item := range given {
		path, err := expand(item)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// CheckPath refuses a path that would not mean what it seems to.
func CheckPath(path string) error {
	switch {
	case strings.ContainsAny(path, "\x00\r\n"):
		return problem.New("has a line break or a NUL character", "give the path of a file, not its contents")
	case len(path) > 1 && path[0] == '~' && !os.IsPathSeparator(path[1]):
		return problem.New("starts with ~ and a user's name, which is not expanded", "start it with ~/ or give the full path")
	}
	return nil
}

func expand(path string) (string, error) {
	if err := CheckPath(path); err != nil {
		return "", problem.New("the kubeconfig's path "+err.Error(), problem.Hint(err))
	}
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", problem.WithHint(err, "set it, or give the kubeconfig's full path")
		}
		path = filepath.Join(home, rest)
	}
	return filepath.Abs(path)
}

// Existing returns the paths at which there is something, or may be.
func Existing(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, fs.ErrNotExist)
	})
}
