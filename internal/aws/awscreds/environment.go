package awscreds

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// signerHere returns who the options ask for, in this process's environment. Every variable that has a say in who signs is
// read from it.
func (o Options) signerHere() identity.Signer {
	return identity.NewSigner(o.Identity, o.Rules, o.Env).In(os.LookupEnv)
}

// lookup returns a variable that has no say in who signs, such as a proxy's.
func (o Options) lookup(name string) (value string, set bool) {
	if value, set = o.Env[name]; !set {
		value, set = os.LookupEnv(name)
	}
	return value, set && o.Rules.TakesAsSet(value)
}

func (o Options) getenv(name string) string {
	value, _ := o.lookup(name)
	return value
}

// environ is the signer's environment, for a program to run in.
func (o Options) environ() []string {
	env := os.Environ()
	for name, value := range o.Env {
		env = append(env, name+"="+value)
	}
	return env
}

// home returns the home folder of the named user, or of this one.
func (s *settings) home(name string) string {
	variable := identity.Home
	if runtime.GOOS == "windows" {
		variable = identity.WindowsHome
	}
	if home := s.signer.Get(variable); home != "" && name == "" {
		return home
	}
	account, err := user.Current()
	if name != "" {
		account, err = user.Lookup(name)
	}
	if err != nil {
		return "~" + name
	}
	return account.HomeDir
}

// expandPath does what the AWS CLI does to a path that no shell has seen: variables that are set, then a leading ~.
func (s *settings) expandPath(path string) string {
	path = os.Expand(expandPercents(path), func(name string) string {
		if value, set := s.lookup(name); set {
			return value
		}
		return "$" + name
	})
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~"); ok {
		name, rest, _ := strings.Cut(rest, "/")
		return filepath.Join(s.home(name), rest)
	}
	return path
}

// pathIn returns the path that a variable names, or else the usual one.
func (s *settings) pathIn(variable identity.Variable, usual string) string {
	if path, set := s.signer.Lookup(variable); set {
		return s.expandPath(path)
	}
	return s.expandPath(usual)
}
