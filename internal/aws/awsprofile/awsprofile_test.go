package awsprofile

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// What the AWS CLI makes of a file is asked of it in e2e/signer. These tests are for encodings, and for the wording of faults.

const (
	cleanConfig = `[profile "équipe ops"]
region = eu-west-1
role_arn = arn:aws:iam::111122223333:role/deployer
[profile tool]
credential_process = "/opt/key tools/print" --for "a #1"
`
	cleanCredentials = `[default]
aws_access_key_id = AKIAEXAMPLE
# aws_secret_access_key = hunter2-old
aws_secret_access_key = hunter2/+=
aws_session_token: hunter2==
`
)

func save(t *testing.T, configText, credentialsText string) (Files, error) {
	dir := t.TempDir()
	configPath, credentialsPath := filepath.Join(dir, "config"), filepath.Join(dir, "credentials")
	require.NoError(t, os.WriteFile(configPath, []byte(configText), 0o600))
	require.NoError(t, os.WriteFile(credentialsPath, []byte(credentialsText), 0o600))
	return Read(configPath, credentialsPath)
}

func asUTF16(order unicode.Endianness, mark unicode.BOMPolicy) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(strings.ReplaceAll(text, "\n", "\r\n"))
		return encoded
	}
}

func TestFilesReadAlikeHoweverTheyWereSaved(t *testing.T) {
	for name, vary := range map[string]func(string) string{
		"clean":                  func(s string) string { return s },
		"byte order mark":        func(s string) string { return "\ufeff" + s },
		"CRLF":                   strings.NewReplacer("\n", "\r\n").Replace,
		"CR":                     strings.NewReplacer("\n", "\r").Replace,
		"no final newline":       strings.TrimSpace,
		"UTF-16":                 asUTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16, big-endian":     asUTF16(unicode.BigEndian, unicode.UseBOM),
		"no-break spaces":        strings.NewReplacer(" = ", "\u00a0=\u00a0").Replace,
		"indented":               func(s string) string { return "  " + strings.ReplaceAll(s, "\n", "\n  ") },
		"a comment in Latin-1":   func(s string) string { return "# caf\xe9\n" + s },
		"a comment in Shift JIS": func(s string) string { return "# \x95\x5c\x8e\xa6\n" + s },
		"other sections in ANSI": func(s string) string { return s + "[other]\nnote = caf\xe9\n" },
		"a comment on headings":  strings.NewReplacer("]", "] # old").Replace,
	} {
		t.Run(name, func(t *testing.T) {
			files, err := save(t, vary(cleanConfig), vary(cleanCredentials))
			require.NoError(t, err)
			ops, err := files.Profile("équipe ops")
			require.NoError(t, err)
			assert.Equal(t, []string{"eu-west-1", "arn:aws:iam::111122223333:role/deployer"}, []string{ops.Text("region"), ops.Text("role_arn")})
			keys, err := files.Profile(Default)
			require.NoError(t, err)
			assert.Equal(t, []string{"AKIAEXAMPLE", "hunter2/+=", "hunter2=="},
				[]string{keys.Text("aws_access_key_id"), keys.Text("aws_secret_access_key"), keys.Text("aws_session_token")})
			tool, err := files.Profile("tool")
			require.NoError(t, err)
			assert.Equal(t, `"/opt/key tools/print" --for "a #1"`, tool.Text("credential_process"))
		})
	}
}

func TestAFaultNamesItsLineAndQuotesNothing(t *testing.T) {
	for text, want := range map[string]string{
		"[a]\nx = 1\n[default\nx = hunter2":                    "line 3 is not a whole heading",
		"[a]\ndefault]\nx = hunter2":                           "line 2 is not a whole heading",
		"[a]\n\ufeff[default]\nx = hunter2":                    "line 2 is not a whole heading",
		"x = hunter2\n[default]":                               "line 1 comes before any heading",
		"[default]\r\n\r\nhunter2\r\n":                         "line 3 is not a setting",
		"[default]\nx = 1\n[other]\nhunter2":                   "line 4 is not a setting",
		"[default]\nx = a\n[default]\ny = hunter2":             "line 3 repeats the heading of line 1",
		"[default]\nx = 1\nrole_arn = hunter2\nX = 1":          "line 4 repeats the setting of line 2",
		"[DEFAULT]\nx = 1\n[a]\nx = 2\n[DEFAULT]\nx = hunter2": "line 6 repeats the setting of line 2",
		"[default]\ny =\n  [admin]\nrole_arn = hunter2":        "line 3 is indented under line 2, but is not a setting",
		"[default]\nx = “hunter2”":                             "line 2 has quotes around its value",
		"[default]\nx = 'hunter2'":                             "line 2 has quotes around its value",
		"[default]\nx = hunter2 # from May":                    "line 2 gives x more than one word",
		"[default]\nx = hunter2\xe9":                           "line 2 is not UTF-8",
		"[default]\nx = a\n  y = hunter2":                      "line 2 gives x a value that runs on",
		"[default]\nx =":                                       "line 2 gives x no value",

		asUTF16(unicode.LittleEndian, unicode.IgnoreBOM)("[default]\nx = hunter2\n"): "line 2 is not UTF-8 text",
		strings.Repeat("#", MaxFileBytes+1):                                          "over the limit of 16 MiB",
	} {
		files, err := save(t, "", text)
		if err == nil {
			err = files.Credentials.Section(Default).CheckFilled("x")
		}
		require.ErrorContains(t, err, want)
		assert.Contains(t, err.Error(), "credentials")
		assert.NotEmpty(t, problem.Hint(err))
		assert.NotContains(t, problem.Text(err), "hunter2")
	}
}

func TestAFileInTheANSICodePageNamesTheLine(t *testing.T) {
	const config = "[profile plain]\nregion = eu-west-1\n[profile \xe9quipe]\nrole_arn = r\n[sso-session soci\xe9t\xe9]\n[profile pasted]\nrole_arn\xa0= r\n"
	// The keys of the same name, which were saved as UTF-8, must not sign in place of the role.
	files, err := save(t, config, "[équipe]\naws_access_key_id = AKIAEXAMPLE\n")
	require.NoError(t, err)
	for _, name := range []string{"équipe", "\xe9quipe"} {
		_, err = files.Profile(name)
		require.ErrorContains(t, err, "config: line 3 is not UTF-8 text", name)
		assert.Contains(t, problem.Hint(err), "ANSI code page")
	}
	_, err = files.SSOSession("société")
	require.ErrorContains(t, err, "line 3 is not UTF-8 text")
	_, err = files.Profile("pasted")
	require.ErrorContains(t, err, "line 7 is not UTF-8 text")

	_, err = files.Profile("plain")
	require.NoError(t, err)
	_, err = files.Profile("typo")
	assert.Equal(t, problem.NoCredentials, problem.CauseOf(err))
}

// Whatever comes after a profile, under a heading of its own, changes nothing in it, unless the file is refused.
func FuzzProfiles(f *testing.F) {
	for _, seed := range []string{cleanConfig, cleanCredentials, "[a\n b\n=c\n\r[]\n x:\n  y", "[profile 'a\\\n[sso-session \"\"]"} {
		f.Add(seed)
	}
	const name = "k7q2x9"
	f.Fuzz(func(t *testing.T, rest string) {
		config, err := parse("config", "[profile "+name+"]\nregion = here\n[next]\n"+rest)
		if err != nil {
			require.Regexp(t, `^config: line \d+ `, err.Error())
			return
		}
		files := Files{Config: config}
		for _, other := range files.ProfileNames() {
			if p, err := files.Profile(other); err == nil {
				_, _ = p.Check("region"), p.Text("region")+p.Nested("sts", "endpoint_url")
			}
		}
		if strings.Contains(rest, inherited) || strings.Contains(strings.NewReplacer(`"`, "", `'`, "", `\`, "").Replace(rest), name) {
			return
		}
		p, err := files.Profile(name)
		require.NoError(t, err)
		assert.Equal(t, Settings{"region": {name: "region", value: "here", path: "config", line: 2}}, p.Settings)
	})
}

func TestProfilesShareOneReadingOfAFile(t *testing.T) {
	var text strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&text, "[profile p%d]\nregion = eu-west-1\n", i)
	}
	first, err := save(t, text.String(), "")
	require.NoError(t, err)
	again, err := ReadFile(first.Config.Path)
	require.NoError(t, err)
	assert.Equal(t, reflect.ValueOf(first.Config.byHeading).Pointer(), reflect.ValueOf(again.byHeading).Pointer())
}
