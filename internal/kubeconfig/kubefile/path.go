// Package kubefile works on a user's own kubeconfig file: it finds it, reads it and writes it.
//
// It deals in bytes alone. Every change goes through Rewrite, which holds kubectl's lock and replaces the file in one step.
// The lock is only a convention: a tool that ignores it, as the AWS CLI does, can still overwrite
// a change.
package kubefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// KubectlPaths returns the files that kubectl reads, as absolute paths: the explicit one if it is
// not "", else those in KUBECONFIG, else .kube/config in the home folder. Like kubectl, it expands no ~.
func KubectlPaths(explicit string) ([]string, error) {
	if explicit == "" && os.Getenv("KUBECONFIG") == "" {
		return Paths("")
	}
	if len(givenPaths(explicit)) == 0 {
		return nil, problem.New("KUBECONFIG is set but names no file, so kubectl reads none", "unset it, or put a file's path in it")
	}
	return resolveAll(givenPaths(explicit), filepath.Abs)
}

// Paths returns the files to merge into. They are KubectlPaths as the AWS CLI takes them: it expands a
// leading ~, and takes a blank KUBECONFIG as not set.
func Paths(explicit string) ([]string, error) {
	given := givenPaths(explicit)
	if len(given) == 0 {
		given = []string{"~/.kube/config"}
	}
	return resolveAll(given, expand)
}

// TildeFault returns an error if a path starts with a ~ that the shell left as it was.
func TildeFault(explicit string) error {
	for _, item := range givenPaths(explicit) {
		if strings.HasPrefix(item, "~") {
			return problem.WithHint(fmt.Errorf("kubectl does not expand the ~ in %q, and so does not find that file", item),
				"write $HOME in its place")
		}
	}
	return nil
}

func givenPaths(explicit string) []string {
	if explicit != "" {
		return []string{explicit}
	}
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("KUBECONFIG")), func(item string) bool { return strings.TrimSpace(item) == "" })
}

func resolveAll(given []string, resolve func(string) (string, error)) (paths []string, err error) {
	for _, item := range given {
		if err := checkSpelling(strings.TrimPrefix(item, "~")); err != nil { // so that no message quotes a file's contents
			return nil, pathFault(err)
		}
		path, err := resolve(item)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(paths, func(other string) bool { return SameFile(other, path) }) {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func pathFault(err error) error {
	return problem.New("the kubeconfig's path "+err.Error(), problem.Hint(err))
}

// CheckPath refuses the path of a file to write, as a user gave it, if it would not mean what it seems to.
func CheckPath(path string) error {
	if path == "-" {
		return problem.New(`is "-", but a kubeconfig cannot be merged into standard output`,
			"name a file; on the command line, --dry-run prints the result and writes nothing")
	}
	return checkSpelling(path)
}

func checkSpelling(path string) error {
	switch {
	case strings.ContainsAny(path, "\x00\r\n"):
		return problem.New("has a line break or a NUL character", "give the path of a file, not its contents")
	case len(path) > 1 && path[0] == '~' && !os.IsPathSeparator(path[1]):
		return problem.New("starts with ~ and a user's name, which is not expanded", "start it with ~/ or give the full path")
	}
	return nil
}

func expand(path string) (string, error) {
	if err := checkSpelling(path); err != nil {
		return "", pathFault(err)
	}
	if rest, ok := strings.CutPrefix(path, "~"); ok {
		home, err := Home()
		if err != nil {
			return "", err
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

// SameFile reports whether two paths lead to one file, which need not exist.
func SameFile(a, b string) bool {
	if privatefile.RealPath(a) == privatefile.RealPath(b) {
		return true
	}
	// A file system may ignore letter case.
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
