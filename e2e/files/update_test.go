package files_test

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestEntriesAreTheAWSCLIs(t *testing.T) {
	for name, flags := range map[string][]string{
		"no flags":   nil,
		"user alias": {"--user-alias", "me", "--profile", "staging", "--assume-role-arn", deployer},
		"all others": {"--alias", "prod", "--role-arn", deployer, "--proxy-url", "socks5://127.0.0.1:1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLaptop(t, "aws")
			l.WriteFile(".aws/credentials", "[staging]\n"+aws.AddUser(awstest.User{Name: "staging"}).INI())
			withoutExec := func() (config map[string]any, env any) {
				config = l.view()
				user := config["users"].([]any)[0].(map[string]any)["user"].(map[string]any)
				env = user["exec"].(map[string]any)["env"]
				delete(user, "exec")
				return config, env
			}

			said := l.Run("aws", append([]string{"eks"}, updateArgs(flags...)...)...)
			theirs, theirEnv := withoutExec()
			assert.Contains(t, l.update(flags...), "Updated context ")
			takenOver, _ := withoutExec()
			assert.Equal(t, theirs, takenOver)
			assert.NotContains(t, read(t, l.config), "command: aws")

			require.NoError(t, os.Remove(l.config))
			assert.Equal(t, said, l.update(flags...))
			ours, ourEnv := withoutExec()
			assert.Equal(t, theirs, ours)
			assert.Equal(t, theirEnv, ourEnv, "the profile")
		})
	}
}

func TestTheFileIsChosenAsTheAWSCLIChooses(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, "aws")
	first, second := l.WriteFile("first", handWritten), filepath.Join(l.Home, "second")
	l.update("--kubeconfig", second)
	l.Setenv("KUBECONFIG=:" + first + "::" + second)
	assert.Equal(t, l.Run("aws", append([]string{"eks"}, updateArgs()...)...), l.update("--role-arn", deployer))
	assert.Equal(t, handWritten, read(t, first))
	assert.Contains(t, l.whoami(), "deployer")

	require.NoError(t, os.Remove(second))
	assert.Contains(t, l.update(), " to "+first)
	assert.NoFileExists(t, second)
}

func TestTheProfileGivenSignsEvenWithOtherKeysExported(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	staging := aws.AddUser(awstest.User{Name: "staging"})
	l.WriteFile(".aws/credentials", "[staging]\n"+staging.INI())
	l.update("--profile", "staging")
	assert.Equal(t, staging.ARN, l.whoami())
}

func TestEmptyFilesBecomeWorkingOnes(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"", "{}", "apiVersion: v1\nclusters: null\ncontexts: null\ncurrent-context: \"\"\nkind: Config\nusers: null\n"} {
		l := newLaptop(t)
		l.save(text)
		l.update()
		assert.Equal(t, aws.Developer.ARN, l.whoami())
	}
}

func TestWhatWeDoNotOwnStays(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save(handWritten)
	l.update()
	merged := read(t, l.config)
	requireLinesKept(t, handWritten, merged, "current-context")
	l.update()
	assert.Equal(t, merged, read(t, l.config))

	// kubectl rewrites the whole file, and spells out its defaults as it does.
	l.Run("kubectl", "config", "set-context", "--current", "--namespace", "apps")
	l.Run("kubectl", "config", "set-cluster", orchid.ARN, "--proxy-url", "socks5://127.0.0.1:1")
	byHand := read(t, l.config)
	l.update()
	assert.Equal(t, byHand, read(t, l.config))
}

func toUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	l.save(handWritten)
	tabbed, err := json.MarshalIndent(l.view(), "", "\t")
	require.NoError(t, err)
	l.update()
	merged, meaning := read(t, l.config), l.view()

	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	for name, form := range map[string]func(string) string{
		"CRLF":             crlf,
		"BOM":              func(text string) string { return "\ufeff" + text },
		"PowerShell":       func(text string) string { return toUTF16(crlf(text), binary.LittleEndian) },
		"UTF-16 BE":        func(text string) string { return toUTF16(text, binary.BigEndian) },
		"no final newline": func(text string) string { return strings.TrimSuffix(text, "\n") },
	} {
		l.save(form(handWritten))
		l.update()
		assert.Equal(t, form(merged), read(t, l.config), name)
		assert.Equal(t, meaning, l.view(), name)
	}

	l.save(string(tabbed))
	l.update()
	assert.True(t, json.Valid([]byte(read(t, l.config))))
	assert.NotContains(t, read(t, l.config), "\n ")
	assert.Equal(t, meaning, l.view())
}

func TestAFileCutOffIsNamed(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	for _, end := range []string{`server: "https://127.`, "- {name: 開", "- name: gk", "apiVersion: client.auth", "      exe"} {
		cut := handWritten[:strings.Index(handWritten, end)+len(end)]
		l.save(cut)
		kubectlLoads := l.Try("kubectl", "config", "view").ExitCode == 0
		output := l.Try("eksauth", updateArgs()...)
		assert.Regexp(t, `\.kube/config: line \d+: `, output.Stderr, end)
		if kubectlLoads {
			assert.Contains(t, output.Stderr, "looks cut off")
			assert.Equal(t, aws.Developer.ARN, l.whoami())
		} else {
			assert.Equal(t, 1, output.ExitCode, end)
			assert.Equal(t, cut, read(t, l.config))
		}
	}
}

func TestAReadOnlyContextStaysSoBesideAnAdminOne(t *testing.T) {
	t.Parallel()
	l := newLaptop(t, "aws")
	l.DropKeys()
	ro, admin := aws.AddUser(awstest.User{Name: "ro"}), aws.AddUser(awstest.User{Name: "admin"})
	l.WriteFile(".aws/credentials", "[ro]\n"+ro.INI()+"[admin]\n"+admin.INI())
	l.Run("aws", append([]string{"eks"}, updateArgs("--profile", "ro", "--alias", "ro")...)...)
	l.update("--profile", "admin", "--alias", "admin")
	assert.Equal(t, []string{ro.ARN, admin.ARN}, []string{l.whoami("--context", "ro"), l.whoami("--context", "admin")})
}

func TestTheLookUpFollowsTheRulesOfTheEntry(t *testing.T) {
	t.Parallel()
	// The AWS CLI takes this profile's process, and aws-iam-authenticator its keys.
	l := newLaptop(t)
	l.DropKeys()
	keys, process := aws.AddUser(awstest.User{Name: "by-keys"}), aws.AddUser(awstest.User{Name: "by-process"})
	answer := l.WriteFile("answer", fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q}`, process.AccessKeyID, process.SecretAccessKey))
	l.WriteFile(".aws/config", "[default]\n"+keys.INI()+"credential_process = /bin/cat "+answer+"\n")
	lookUpsBy := func(caller awstest.Keys) int {
		return len(slices.DeleteFunc(aws.Calls("DescribeCluster"), func(call awstest.Call) bool { return call.Caller != caller.ARN }))
	}

	l.update()
	assert.Equal(t, process.ARN, l.whoami())
	l.save(strings.Replace(read(t, l.config), "- eks\n      - get-token\n", "- token\n", 1))
	require.Equal(t, keys.ARN, l.whoami())
	l.update()
	assert.Equal(t, keys.ARN, l.whoami())
	assert.Equal(t, []int{1, 1}, []int{lookUpsBy(process), lookUpsBy(keys)})

	switched := l.Try("eksauth", updateArgs("--authenticator", "awsCli")...)
	assert.Contains(t, switched.Stderr, "without --authenticator, the signer stays")
}

func TestAllAddsEveryPageOfClusters(t *testing.T) {
	t.Parallel()
	l := newLaptop(t)
	names := []string{"a", "b", "c", "d", "e"}
	for _, name := range names {
		aws.PutCluster(awstest.Cluster{Name: name, Region: "eu-north-1", Endpoint: orchid.Endpoint, CA: orchid.CA.PEM})
	}
	l.Run("eksauth", "update-kubeconfig", "--all", "--region", "eu-north-1")
	listed := strings.ReplaceAll(l.Run("kubectl", "config", "get-contexts", "-o", "name"), "arn:aws:eks:eu-north-1:111122223333:cluster/", "")
	assert.Equal(t, names, slices.Sorted(strings.FieldsSeq(listed)))
}
