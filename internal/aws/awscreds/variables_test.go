package awscreds_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// variablesInTheCode returns every word in the code that finds credentials that could be a variable's name.
func variablesInTheCode(t *testing.T) []string {
	names := map[string]bool{}
	for _, folder := range []string{".", "../identity", "../awsprofile", "../sso", "../consolelogin"} {
		paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
		require.NoError(t, err)
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			for _, match := range regexp.MustCompile(`"([A-Z][A-Z0-9_]+)"`).FindAllSubmatch(read(t, path), -1) {
				names[string(match[1])] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// Find makes no call, so the values below lead nowhere.
func TestAVariableChangesWhoSignsOnlyIfTheListHasIt(t *testing.T) {
	w := newWorld(t)
	names := variablesInTheCode(t)
	w.config("[profile keys]\n" + w.alice.INI() + "[profile other]\n" + w.bob.INI() + ssoSession + "[profile console]\nlogin_session = s")
	elsewhere := w.write("elsewhere/.aws/config", "[default]\n"+w.bob.INI()+"[Credentials]\n"+w.bob.INI()+"AWSAccessKeyId=AKIAOLD\n")
	values := []string{"other", "/other", "true", elsewhere, filepath.Join(w.home, "elsewhere"), w.URL + "/other"}

	hadASay := map[identity.Variable]bool{}
	for _, start := range []map[string]string{
		{},
		{"AWS_PROFILE": "keys"},
		{"AWS_PROFILE": "dev"},
		{"AWS_PROFILE": "console"},
		{"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"},
		{"AWS_ACCESS_KEY": "id"},
		{"AWS_SECRET_KEY": "secret"},
		{"AWS_WEB_IDENTITY_TOKEN_FILE": "jwt", "AWS_ROLE_ARN": ci},
		{"AWS_CONTAINER_CREDENTIALS_FULL_URI": w.URL},
	} {
		for _, rules := range []identity.Rules{identity.SDKRules, identity.CLIRules} {
			before, err := awscreds.Find(awscreds.Options{Rules: rules, Env: start})
			require.NoError(t, err)
			for _, name := range names {
				for _, value := range values {
					env := maps.Clone(start)
					env[name] = value
					if after, err := awscreds.Find(awscreds.Options{Rules: rules, Env: env}); err == nil && after != before {
						hadASay[identity.Variable(name)] = true
						require.NotEqual(t, identity.NewSigner(identity.Identity{}, rules, start), identity.NewSigner(identity.Identity{}, rules, env),
							"%s turns %s into %s, and a Signer does not show it", name, before, after)
					}
				}
			}
		}
	}
	// These only complete what another variable has chosen, and one of the two homes is for another system.
	withoutASay := slices.DeleteFunc(identity.Variables(), func(name identity.Variable) bool { return hadASay[name] })
	assert.Subset(t, []identity.Variable{
		identity.SecretAccessKey, identity.SessionToken, identity.SecurityToken, identity.KeysExpiration, identity.ConsoleLoginFolder,
		identity.Home, identity.WindowsHome,
	}, withoutASay)
	assert.True(t, hadASay[identity.Home] || hadASay[identity.WindowsHome])
}

func TestOriginsThatReadAlikeCanDiffer(t *testing.T) {
	w := newWorld(t)
	find := func(config string) awscreds.Origin {
		opts := profile("dev")
		opts.Env = map[string]string{"AWS_CONFIG_FILE": w.write("config", config)}
		origin, err := awscreds.Find(opts)
		require.NoError(t, err)
		return origin
	}
	for first, second := range map[string]string{
		"[profile dev]\n" + w.alice.INI():       "[profile dev]\n" + w.bob.INI(),
		"[profile dev]\ncredential_process = a": "[profile dev]\ncredential_process = b",
		ssoSession:                              strings.Replace(ssoSession, "deployer", "admin", 1),
	} {
		assert.Equal(t, find(first), find(first+"\n# the same"))
		assert.Equal(t, find(first).String(), find(second).String())
		assert.NotEqual(t, find(first), find(second))
	}
}

func TestAFileThatChangesIsReadAgain(t *testing.T) {
	w := newWorld(t)
	path := w.write(".aws/credentials", "[default]\n"+w.alice.INI())
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{}))

	// It keeps its size and, as on a file system with a coarse clock, its time.
	w.write(".aws/credentials", "[default]\n"+w.bob.INI())
	require.NoError(t, os.Chtimes(path, info.ModTime(), info.ModTime()))
	assert.Equal(t, w.bob.ARN, w.signer(awscreds.Options{}))

	require.NoError(t, os.Chtimes(path, info.ModTime(), info.ModTime().AddDate(0, 0, -1)))
	assert.Equal(t, w.bob.ARN, w.signer(awscreds.Options{}))
	w.write(".aws/credentials", "[default]\n"+w.alice.INI())
	assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{}))
}
