package awscreds

import (
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// lookup returns a variable of the signer's environment. To the AWS CLI an empty one is still set; to the SDK it is not.
func (o Options) lookup(name string) (value string, set bool) {
	if value, set = o.Env[name]; !set {
		value, set = os.LookupEnv(name)
	}
	return value, set && (value != "" || o.Rules == identity.CLIRules)
}

func (o Options) getenv(name string) string {
	value, _ := o.lookup(name)
	return value
}

func (o Options) getenvOr(name, otherwise string) string {
	if value, set := o.lookup(name); set {
		return value
	}
	return otherwise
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
func (o Options) home(name string) string {
	variable := "HOME"
	if runtime.GOOS == "windows" {
		variable = "USERPROFILE"
	}
	if home := o.getenv(variable); home != "" && name == "" {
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
func (o Options) expandPath(path string) string {
	path = os.Expand(expandPercents(path), func(name string) string { return o.getenvOr(name, "$"+name) })
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~"); ok {
		name, rest, _ := strings.Cut(rest, "/")
		return filepath.Join(o.home(name), rest)
	}
	return path
}
