package configfile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/configfile"
)

const (
	account  = "012345678901"
	viewText = "[profile View-012345678901]\nsso_session = work\nsso_account_id = 012345678901\nsso_role_name = View\nregion = eu-west-1\n"
)

var view = configfile.RoleProfile("work", account, "View", "eu-west-1")

// filesWith writes the files that are not "" into a new folder, and reads them.
func filesWith(t *testing.T, config, credentials string) awsprofile.Files {
	folder := filepath.Join(t.TempDir(), ".aws")
	for name, content := range map[string]string{"config": config, "credentials": credentials} {
		if content != "" {
			require.NoError(t, os.MkdirAll(folder, 0o700))
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
		}
	}
	files, err := awsprofile.Read(filepath.Join(folder, "config"), filepath.Join(folder, "credentials"))
	require.NoError(t, err)
	return files
}

func content(t *testing.T, files awsprofile.Files) string {
	data, err := os.ReadFile(files.Config.Path)
	require.NoError(t, err)
	return string(data)
}

func TestAddKeepsEveryByteAndAddsOnce(t *testing.T) {
	for old, added := range map[string]string{
		"":                                  viewText,
		"[default]\nregion = a\n":           "\n" + viewText,
		"[default]\n# the end":              "\n\n" + viewText,
		"  [default]\n  s3 =\n    a = b":    "\n\n" + viewText,
		"\ufeff[default]\r\nregion = a":     strings.ReplaceAll("\n\n"+viewText, "\n", "\r\n"),
		"# [profile View-012345678901]\n":   "\n" + viewText,
		"[sso-session View-012345678901]\n": "\n" + viewText,
	} {
		files := filesWith(t, old, "")
		plan, err := configfile.Plan(files, view, view)
		require.NoError(t, err)
		require.NoError(t, configfile.CheckWritable(files.Config.Path))
		if old == "" {
			assert.NoDirExists(t, filepath.Dir(files.Config.Path))
		}
		for _, want := range []configfile.Result{plan, {Present: plan.Added}} {
			result, err := configfile.Add(t.Context(), files, view, view)
			require.NoError(t, err)
			assert.Equal(t, want, result)
			assert.Equal(t, old+added, content(t, files))
		}
	}
}

func TestANameThatIsTakenIsLeftAlone(t *testing.T) {
	admin := configfile.RoleProfile("work", account, "Admin", "")
	for _, test := range []struct{ config, credentials, why string }{
		{config: strings.Replace(viewText, "= View", "= Admin", 1), why: "its sso_role_name is not View"},
		{config: "[profile 'View-012345678901']\nrole_arn = x\n", why: "its sso_session is not work"},
		{credentials: "[View-012345678901]\naws_access_key_id = A\n", why: "its sso_session is not work"},
	} {
		files := filesWith(t, test.config, test.credentials)
		result, err := configfile.Add(t.Context(), files, view, admin)
		require.NoError(t, err)
		assert.Equal(t, []configfile.Section{admin}, result.Added)
		require.Len(t, result.Skipped, 1)
		assert.ErrorContains(t, result.Skipped[0], test.why)
		assert.NotContains(t, strings.TrimPrefix(content(t, files), test.config), "View")
	}
	result, err := configfile.Plan(filesWith(t, strings.Replace(viewText, "eu-west-1", "us-east-2", 1), ""), view)
	require.NoError(t, err)
	assert.Len(t, result.Present, 1, "the region is the user's to choose")
}

func TestTextThatWouldBeMoreThanTextIsNotWritten(t *testing.T) {
	files := filesWith(t, "", "")
	for _, text := range []string{"a\ncredential_process = evil", "a\r[default]", "a\u2028b", "a\x1cb", "a #b", " a", `"a"`, "\xff", ""} {
		result, err := configfile.Add(t.Context(), files,
			configfile.RoleProfile("work", account, text, ""), configfile.RoleProfile("work", text, "View", ""),
			configfile.RoleProfile(text, account, "Admin", ""), configfile.Session(text, "https://a.awsapps.com/start", "us-east-1"),
			configfile.Session("work", text, "us-east-1"))
		require.NoError(t, err)
		assert.Len(t, result.Skipped, 5, "%q", text)
	}
	assert.NoFileExists(t, files.Config.Path)
}

func TestAFileThatCannotTakeSectionsIsUntouched(t *testing.T) {
	for old, why := range map[string]string{
		"\xff\xfe[\x00a\x00]\x00\n\x00":             "UTF-16",
		"[profile View-012345678901\n":              "line 1",
		"#" + strings.Repeat(" ", 16<<20-10) + "\n": "16 MiB",
	} {
		files := filesWith(t, "[default]\n", "")
		require.NoError(t, os.WriteFile(files.Config.Path, []byte(old), 0o600))
		_, err := configfile.Add(t.Context(), files, view)
		assert.ErrorContains(t, err, why)
		assert.True(t, old == content(t, files))
	}
}

func TestParallelWritersAddEachSectionOnce(t *testing.T) {
	files := filesWith(t, "", "")
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			_, err := configfile.Add(t.Context(), files, view, configfile.RoleProfile("work", account, fmt.Sprint("Role", i), ""))
			assert.NoError(t, err)
		})
	}
	writers.Wait()
	assert.Equal(t, 1, strings.Count(content(t, files), viewText))
	assert.Equal(t, 21, strings.Count(content(t, files), "[profile "))
}
