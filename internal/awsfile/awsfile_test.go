package awsfile

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const (
	cleanConfig = `[profile équipe ops]
region = eu-west-1
role_arn = arn:aws:iam::111122223333:role/deployer
source_profile = default
[profile tool]
credential_process = vault-keys --password=hunter2
`
	cleanCredentials = `[default]
aws_access_key_id = AKIAEXAMPLE
# aws_secret_access_key = hunter2-old
aws_secret_access_key = "hunter2/+="
aws_session_token: hunter2== ; from May
`
)

func save(t *testing.T, configText, credentialsText string) (Files, error) {
	dir := t.TempDir()
	configPath, credentialsPath := filepath.Join(dir, "config"), filepath.Join(dir, "credentials")
	require.NoError(t, os.WriteFile(configPath, []byte(configText), 0o600))
	require.NoError(t, os.WriteFile(credentialsPath, []byte(credentialsText), 0o600))
	return Read(configPath, credentialsPath)
}

func asUTF16(order binary.AppendByteOrder, mark string) func(string) string {
	return func(text string) string {
		var data []byte
		for _, unit := range utf16.Encode([]rune(mark + strings.ReplaceAll(text, "\n", "\r\n"))) {
			data = order.AppendUint16(data, unit)
		}
		return string(data)
	}
}

func TestFilesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	for name, vary := range map[string]func(string) string{
		"clean":                 func(s string) string { return s },
		"byte order mark":       func(s string) string { return "\ufeff" + s },
		"joined files":          strings.NewReplacer("[", "\ufeff[").Replace,
		"CRLF":                  strings.NewReplacer("\n", "\r\n").Replace,
		"CR":                    strings.NewReplacer("\n", "\r").Replace,
		"no final newline":      strings.TrimSpace,
		"UTF-16":                asUTF16(binary.LittleEndian, "\ufeff"),
		"UTF-16, big-endian":    asUTF16(binary.BigEndian, "\ufeff"),
		"UTF-16, unmarked":      asUTF16(binary.LittleEndian, ""),
		"no-break spaces":       strings.NewReplacer(" ", "\u00a0").Replace,
		"indented":              func(s string) string { return "  " + strings.ReplaceAll(s, "\n", "\n  ") },
		"a name in quotes":      strings.NewReplacer("équipe ops", "'équipe ops'").Replace,
		"a comment in Latin-1":  func(s string) string { return "# caf\xe9\n" + s },
		"a comment on headings": strings.NewReplacer("]", "] # [old]").Replace,
	} {
		t.Run(name, func(t *testing.T) {
			files, err := save(t, vary(cleanConfig), vary(cleanCredentials))
			require.NoError(t, err)
			temp := t.TempDir()
			t.Setenv("TMPDIR", temp)

			ops, err := files.Profile(t.Context(), "équipe ops")
			require.NoError(t, err)
			assert.Equal(t, "eu-west-1", ops.Region)
			assert.Equal(t, "arn:aws:iam::111122223333:role/deployer", ops.RoleARN)
			keys := ops.Source.Credentials
			assert.Equal(t, []string{"AKIAEXAMPLE", "hunter2/+=", "hunter2=="}, []string{keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken})
			tool, err := files.Profile(t.Context(), "tool")
			require.NoError(t, err)
			assert.Equal(t, "vault-keys --password=hunter2", tool.CredentialProcess)

			assert.NotContains(t, files.Config.mended+files.Credentials.mended, "hunter2", "a temporary copy holds no secret")
			left, err := os.ReadDir(temp)
			require.NoError(t, err)
			assert.Empty(t, left)
		})
	}
}

func TestACommandKeepsTheQuotesAroundItsWords(t *testing.T) {
	const command = `"/opt/key tools/print" --for "équipe ops"`
	files, err := save(t, "[default]\ncredential_process = "+command, "")
	require.NoError(t, err)
	profile, err := files.Profile(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, command, profile.CredentialProcess)
}

func TestWhatTheSDKWouldMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"[a]\nx = 1\n[default\nx = hunter2":      "line 3 is not a whole heading",
		"[a]\n[default] x = hunter2":             "line 2 is not a whole heading",
		"x = hunter2\n[default]":                 "line 1 comes before any heading",
		"[default]\r\n\r\nhunter2\r\n":           "line 3 is not a setting",
		"[default]\nx = “hunter2”":               "line 2 has typographic quotes",
		"[default]\nx = '":                       "line 2 has a lone quote",
		"[default]\nx = hunter2\x00\x00\x00\x00": "not UTF-8 or UTF-16",
	} {
		_, err := save(t, "", text)
		require.ErrorContains(t, err, want)
		assert.Contains(t, err.Error(), "credentials: ")
		assert.NotEmpty(t, problem.Hint(err))
		assert.NotContains(t, problem.Text(err), "hunter2")
	}
}

func TestOnlyTheDefaultProfileMayBeMissing(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	files, err := Read("~/elsewhere", "")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(home, "elsewhere"), files.Config.Path)

	profile, err := files.Profile(t.Context(), "")
	require.NoError(t, err)
	assert.Zero(t, profile)
	_, err = files.Profile(t.Context(), "ops")
	assert.ErrorContains(t, err, `no AWS profile "ops"`)
}
