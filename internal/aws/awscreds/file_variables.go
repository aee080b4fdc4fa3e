package awscreds

import (
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// usualPaths has the variables that move one of the AWS files, and where each file is without them.
var usualPaths = [...]struct {
	variable identity.Variable
	path     string
}{
	{identity.ConfigFile, "~/.aws/config"},
	{identity.CredentialsFile, "~/.aws/credentials"},
	{identity.ConsoleLoginFolder, "~/.aws/login/cache"},
}

// FileVariables returns those of this process's variables that move an AWS file which the identity reads. An exec block
// needs them in order to sign as the same identity in another shell, so each value means the same in any folder.
func FileVariables(id identity.Identity) map[string]string {
	s, files := newSettings(Options{}), map[string]string{}
	for _, usual := range usualPaths {
		value := s.signer.Get(usual.variable)
		path, err := filepath.Abs(s.expandPath(value))
		switch {
		case value == "", err != nil, path == s.expandPath(usual.path):
		case id.SSOSession != "" && usual.variable != identity.ConfigFile:
		case strings.HasPrefix(value, "~"):
			files[string(usual.variable)] = value
		default:
			files[string(usual.variable)] = path
		}
	}
	return files
}

// EnvForFiles returns the Options.Env that reads the files which the variables name, and otherwise the usual ones,
// whatever this process's own variables say.
func EnvForFiles(files map[string]string) map[string]string {
	s, env := newSettings(Options{}), map[string]string{}
	for _, usual := range usualPaths {
		if _, isSet := os.LookupEnv(string(usual.variable)); isSet {
			env[string(usual.variable)] = s.expandPath(usual.path)
		}
	}
	maps.Copy(env, files)
	return env
}
