package kubefile

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// What Windows needs here takes the system's name as an argument, so that it can be tested anywhere.

// Home returns the home folder as kubectl finds it.
func Home() (string, error) {
	if home := homeOn(runtime.GOOS); home != "" {
		return home, nil
	}
	return "", problem.New("HOME is not set", "set it, or give the kubeconfig's full path")
}

func homeOn(system string) string {
	home, profile, drive := os.Getenv("HOME"), os.Getenv("USERPROFILE"), ""
	if system != "windows" {
		return home
	}
	if letter, path := os.Getenv("HOMEDRIVE"), os.Getenv("HOMEPATH"); letter != "" && path != "" {
		drive = letter + path
	}
	// Windows has three candidates. One with a kubeconfig wins; the others are ranked in another order.
	for _, folder := range []string{home, drive, profile} {
		if _, err := os.Stat(filepath.Join(folder, ".kube", "config")); folder != "" && err == nil {
			return folder
		}
	}
	return slices.MaxFunc([]string{home, profile, drive}, func(a, b string) int { return fitnessAsHome(a) - fitnessAsHome(b) })
}

func fitnessAsHome(folder string) int {
	const unset, missing, readOnly, writable = 0, 1, 2, 3
	switch info, err := os.Stat(folder); {
	case folder == "":
		return unset
	case err != nil:
		return missing
	case !info.IsDir() || info.Mode()&0o200 == 0:
		return readOnly
	}
	return writable
}
