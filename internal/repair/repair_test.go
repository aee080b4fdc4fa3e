package repair

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/sample"
)

var repairTime = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

const (
	orchidServer = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"
	beta         = "apiVersion: " + authenticator.ExecV1Beta1 + ", "
	soundExec    = "exec: {" + beta + "command: aws, args: [--region, eu-west-1, eks, get-token, --cluster-name, orchid, --output, json]}"
)

// withUser returns a kubeconfig whose one user has the given body, in flow style.
func withUser(server, body string) string {
	return "# mine\nclusters:\n- name: k\n  cluster: {server: '" + server + "'}\ncontexts:\n- name: c\n  context: {cluster: k, user: u}\n" +
		"users:\n- name: u\n  user: {" + body + "}\n"
}

func tokenSignedAgo(age time.Duration) string {
	url := "https://sts.amazonaws.com/?X-Amz-Date=" + repairTime.Add(-age).Format("20060102T150405Z")
	return bearer.Prefix + base64.RawURLEncoding.EncodeToString([]byte(url))
}

func mustRepair(t *testing.T, text string, options Options) Result {
	t.Helper()
	result, err := Mend([]byte(text), options, repairTime)
	require.NoError(t, err, text)
	return result
}

func configOfText(t *testing.T, data []byte) kubeconfig.Config {
	t.Helper()
	doc, err := kubeconfig.ParseDocument(data)
	require.NoError(t, err)
	config, _ := doc.Config()
	return config
}

// requireRepairKeepsMeaning checks what must hold of every repair.
func requireRepairKeepsMeaning(t *testing.T, text string, options Options) Result {
	t.Helper()
	result := mustRepair(t, text, options)
	require.Equal(t, len(result.Changes) == 0, string(result.Data) == text, "changes are reported exactly when there are some")
	again := mustRepair(t, string(result.Data), options)
	require.Equal(t, string(result.Data), string(again.Data), "a second run")
	require.Empty(t, again.Changes)

	before, after := configOfText(t, []byte(text)), configOfText(t, result.Data)
	require.Equal(t, before.Clusters, after.Clusters)
	require.Equal(t, before.Contexts, after.Contexts)
	for i, user := range before.Users {
		if user.User.Exec == nil {
			continue
		}
		was, err := authenticator.ParseExec(*user.User.Exec)
		if err != nil {
			require.Equal(t, user.User.Exec.Command, after.Users[i].User.Exec.Command)
			require.Equal(t, user.User.Exec.Args, after.Users[i].User.Exec.Args)
			continue
		}
		now, err := authenticator.ParseExec(*after.Users[i].User.Exec)
		require.NoError(t, err)
		require.Equal(t, was.Identity, now.Identity)
		if now.Authenticator == authenticator.EKSAuth || now.Authenticator == authenticator.PulumiPlugin {
			require.Equal(t, was.SigningRules(), now.SigningRules())
		}
		require.Equal(t, was.SignedName(), now.SignedName())
		require.Equal(t, was.Wrapper, now.Wrapper)
		require.Equal(t, was.Env["AWS_PROFILE"], now.Env["AWS_PROFILE"])
	}
	return result
}

type repairCase struct {
	server  string // orchidServer if empty
	options Options
	user    string
	want    string // the user afterwards; "" if it stays
	warning string
}

func repairCases() map[string]repairCase {
	aws := func(args string) string { return "exec: {" + beta + "command: aws, args: [" + args + "]}" }
	iam := func(args string) string {
		return "exec: {" + beta + "command: aws-iam-authenticator, args: [token, -i, orchid" + args + "]}"
	}
	pinned := func(version string) string {
		return "exec: {apiVersion: " + version + ", command: eksauth, args: [token, -i, orchid, --region, eu-west-1], " +
			`env: [{name: KUBERNETES_EXEC_INFO, value: "{\"apiVersion\": \"` + version + `\"}"}]}`
	}
	const (
		bare      = "eks, get-token, --cluster-name, orchid"
		alias     = "https://k8s.example.com"
		envRegion = ", env: [{name: AWS_DEFAULT_REGION, value: us-east-2}]}"
	)
	const shell = `command: bash, args: [-c, "aws eks get-token --cluster-name orchid"]}`
	open := func(exec string) string { return strings.TrimSuffix(exec, "}") }
	return map[string]repairCase{
		"no region":          {user: aws(bare), want: soundExec},
		"as the AWS CLI":     {user: aws("--region, eu-west-1, " + bare + ", --output, json, --role, '" + deployerARN + "'")},
		"own region wins":    {user: iam(", --region=us-east-1"), options: Options{Region: "eu-north-1"}},
		"region in env":      {user: open(iam("")) + envRegion, want: open(iam(", --region, us-east-2")) + envRegion},
		"host before option": {user: aws(bare), options: Options{Region: "eu-north-1"}, want: soundExec},
		"region option":      {server: alias, user: aws(bare), options: Options{Region: "eu-west-1"}, want: soundExec},
		"region unknown":     {server: alias, user: iam(""), warning: "give the region option"},
		"region is a $VAR":   {user: iam(", --region, $R"), warning: "is not an AWS region"},
		"text output":        {user: aws("--region=eu-west-1, " + bare + ", --output=text"), want: aws("--region=eu-west-1, " + bare + ", --output=json")},
		"v1alpha1 and pin":   {user: pinned(authenticator.ExecV1Alpha1), want: pinned(authenticator.ExecV1Beta1)},
		"v1":                 {user: pinned(authenticator.ExecV1), want: open(pinned(authenticator.ExecV1)) + ", interactiveMode: IfAvailable}"},
		"unknown version":    {user: pinned(authenticator.ExecAPIGroup + "v9"), warning: "not a known version"},
		"heptio": {
			user: "exec: {" + beta + "command: heptio-authenticator-aws, args: [token, -i, orchid], env: null}",
			want: open(iam(", --region, eu-west-1")) + ", env: null}",
		},
		"wrapper": {
			user: "exec: {" + beta + "command: aws-vault, args: [exec, --region, us-east-1, ops, '--', aws-iam-authenticator, token, -i, orchid]}",
			want: "exec: {" + beta + "command: aws-vault, args: [exec, --region, us-east-1, ops, '--', aws-iam-authenticator, token, -i, orchid, --region, eu-west-1]}",
		},
		"Windows path": {
			user: "exec: {" + beta + `command: 'C:\Program Files\aws.exe', args: [eks, get-token, --cluster-name=orchid]}`,
			want: "exec: {" + beta + `command: 'C:\Program Files\aws.exe', args: [--region, eu-west-1, eks, get-token, --cluster-name=orchid, --output, json]}`,
		},
		"number in args":             {user: iam(", --region, eu-west-1, -e, 1234"), want: iam(`, --region, eu-west-1, -e, "1234"`)},
		"shell":                      {server: alias, user: "exec: {" + beta + shell, warning: "a shell"},
		"dead version under a shell": {server: alias, user: "exec: {apiVersion: " + authenticator.ExecV1Alpha1 + ", " + shell, want: "exec: {" + beta + shell, warning: "a shell"},
		"misspelt version and pin":   {user: pinned(authenticator.ExecAPIGroup + "v1beta"), want: pinned(authenticator.ExecV1Beta1)},
		"misspelt group":             {user: pinned("client.auth.k8s.io/V1"), want: open(pinned(authenticator.ExecV1)) + ", interactiveMode: IfAvailable}"},
		"mode in lower case":         {user: open(soundExec) + ", interactiveMode: never}", want: open(soundExec) + ", interactiveMode: Never}"},
		"unknown mode":               {user: open(soundExec) + ", interactiveMode: Sometimes}", warning: "one of Never, IfAvailable, Always"},
		"words in command":           {server: alias, user: "exec: {" + beta + "command: aws eks get-token --cluster-name orchid}", warning: "`command` holds several words"},
		"wrapper in command":         {user: "exec: {" + beta + "command: sudo /bin/aws, args: [" + bare + "]}", warning: "`command` holds several words"},
		"end of the flags":           {user: iam(", '--'"), want: iam(", --region, eu-west-1, '--'")},
		"env as wrapper":             {user: "exec: {" + beta + "command: env, args: [AWS_REGION=us-east-1, aws, " + bare + "]}", warning: `no "--"`},
		"own script":                 {user: "exec: {" + beta + "command: login.sh}", warning: "no known EKS authenticator"},
		"query":                      {user: aws(bare + ", --query, status"), warning: "--query"},
		"another cloud":              {server: "https://10.0.0.1", user: "token: t, exec: {apiVersion: " + authenticator.ExecV1Alpha1 + ", command: gke-gcloud-auth-plugin}"},
		"expired token":              {user: "token: " + tokenSignedAgo(16*time.Minute) + ", " + soundExec, want: soundExec},
		"fresh token":                {user: "token: " + tokenSignedAgo(14*time.Minute) + ", " + soundExec, warning: "still valid"},
		"another token":              {user: "token: hunter2, " + soundExec, warning: "age cannot be told"},
		"token alone":                {user: "token: " + tokenSignedAgo(time.Hour), warning: "no exec block"},
		"certificate too":            {user: "client-certificate: c.pem, " + soundExec, warning: "client-certificate is used in place"},
		"moved": {
			user: iam(", -r, '" + deployerARN + "', -e, ext, -s, me, --cache"), options: Options{Authenticator: authenticator.EKSAuth},
			want: "exec: {" + beta + "command: eksauth, args: [token, --cluster-name, orchid, --region, eu-west-1, --role-arn, '" + deployerARN +
				`', --external-id, ext, --session-name, me, --cache], installHint: "` + authenticator.EKSAuth.InstallHint() + `"}`,
		},
		"not moved, but mended": {
			user: aws(bare + ", --ca-bundle, ca.pem"), options: Options{Authenticator: authenticator.EKSAuth},
			want: aws("--region, eu-west-1, " + bare + ", --ca-bundle, ca.pem, --output, json"), warning: "nothing like --ca-bundle",
		},
		"no flag for the profile": {
			user: aws("--region, eu-west-1, " + bare + ", --output, json, --profile, ops"), options: Options{Authenticator: authenticator.IAMAuthenticator},
			warning: "nothing like --profile",
		},
		"no flag for the external id": {
			user: iam(", --region, eu-west-1, -r, '" + deployerARN + "', -e, hunter2"), options: Options{Authenticator: authenticator.AWSCLI},
			warning: "nothing like -e",
		},
	}
}

func (c repairCase) text(user string) string {
	if c.server == "" {
		return withUser(orchidServer, user)
	}
	return withUser(c.server, user)
}

func TestRepair(t *testing.T) {
	for name, c := range repairCases() {
		t.Run(name, func(t *testing.T) {
			result := requireRepairKeepsMeaning(t, c.text(c.user), c.options)
			if c.want == "" {
				c.want = c.user
			}
			assert.Equal(t, c.text(c.want), string(result.Data))
			if c.warning == "" {
				assert.Empty(t, result.Warnings)
			} else if assert.Len(t, result.Warnings, 1) {
				assert.Contains(t, result.Warnings[0].String(), `user "u": `)
				assert.Contains(t, result.Warnings[0].Text, c.warning)
			}
			assert.NotRegexp(t, "hunter2|k8s-aws-v1", fmt.Sprint(result.Changes, result.Warnings))
		})
	}
}

func TestRepairOfRandomKubeconfigsKeepsMeaningAndSettles(t *testing.T) {
	var users []string
	for _, name := range slices.Sorted(maps.Keys(repairCases())) {
		users = append(users, repairCases()[name].user)
	}
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		text := withUser(orchidServer, users[r.IntN(len(users))])
		for i := range r.IntN(5) {
			text += fmt.Sprintf("- name: arn:aws:eks:us-west-2:111122223333:cluster/c%d\n  user: {%s}\n", i, users[r.IntN(len(users))])
		}
		doc, err := kubeconfig.ParseDocument([]byte(text))
		require.NoError(t, err)
		text = []string{text, doc.Root.YAML(), doc.Root.JSON()}[r.IntN(3)]
		requireRepairKeepsMeaning(t, text, Options{Authenticator: append(authenticator.Authenticators(), "")[r.IntN(5)]})
	}
}

func TestRepairDecodesAKubeconfigThatWasEncodedTwice(t *testing.T) {
	const once = `{"users":[{"name":"u","user":{"exec":{"apiVersion":"` + authenticator.ExecV1Beta1 + `","command":"eksauth","args":["token","-i","orchid"%s]}}}]}`
	twice, err := json.Marshal(fmt.Sprintf(once, ""))
	require.NoError(t, err)
	result := mustRepair(t, string(twice), Options{Region: "eu-west-1"})
	assert.Equal(t, fmt.Sprintf(once, `,"--region","eu-west-1"`), string(result.Data))
	assert.Len(t, result.Changes, 2)
}

func TestRepairDoesNotChooseBetweenTwoRegions(t *testing.T) {
	text := strings.Replace(withUser(orchidServer, "exec: {"+beta+"command: eksauth, args: [token, -i, orchid]}"), "users:",
		"- name: d\n  context: {cluster: 'arn:aws:eks:us-east-1:111122223333:cluster/orchid', user: u}\nusers:", 1)
	result := mustRepair(t, text, Options{})
	assert.Equal(t, text, string(result.Data))
	assert.Contains(t, fmt.Sprint(result.Warnings), "eu-west-1 and us-east-1")
}

func TestRepairOfUsersThatShareText(t *testing.T) {
	const shared = "users:\n- name: %s\n  user: &u {exec: {" + beta + "command: eksauth, args: [token, -i, orchid%s]}}\n- name: b\n  user: *u\n"
	result := requireRepairKeepsMeaning(t, fmt.Sprintf(shared, "a", ""), Options{Region: "eu-west-1"})
	assert.Equal(t, fmt.Sprintf(shared, "a", ", --region, eu-west-1"), string(result.Data), "the same repair keeps the alias")

	// Only the first has a region to take, and it must not reach the second.
	text := fmt.Sprintf(shared, "arn:aws:eks:us-east-1:111122223333:cluster/orchid", "")
	result = requireRepairKeepsMeaning(t, text, Options{})
	assert.Equal(t, text, string(result.Data))
	assert.Contains(t, fmt.Sprint(result.Warnings), "YAML anchor")
}

func TestRepairRefusesArgsAsOneString(t *testing.T) {
	_, err := Mend([]byte(withUser(orchidServer, "exec: {command: aws, args: eks get-token hunter2}")), Options{}, repairTime)
	assert.EqualError(t, err, `line 10: users[0].user.exec.args must be a list, not text (user "u")`)
}

func TestRepairSaysWhetherItsResultHoldsACredential(t *testing.T) {
	for user, want := range map[string]bool{
		soundExec: false,
		"token: " + tokenSignedAgo(time.Hour) + ", " + soundExec:                    false, // it is removed
		"tokenFile: /run/token, client-key: key.pem":                                false,
		"exec: {command: x, args: ['--role=" + deployerARN + "/a@b', get-token]}":   false,
		"exec: {command: x, env: [{name: AWS_WEB_IDENTITY_TOKEN_FILE, value: /t}]}": false,
		"token: t":                    true,
		"client-key-data: a2V5":       true,
		"username: a, password: 1234": true,
		"auth-provider: {name: oidc}": true,
		"exec: {command: x, args: [--oidc-client-secret, s]}":                       true,
		"exec: {command: sh, args: [-c, 'AWS_SESSION_TOKEN=t aws']}":                true,
		"exec: {command: x, env: [{name: AWS_SECRET_ACCESS_KEY, value: s}]}":        true,
		"exec: {command: x, env: [{name: HTTPS_PROXY, value: 'http://a:b@proxy'}]}": true,
		"token: t, token: ''":      true,
		"\n    # token: old\n    ": true,
	} {
		assert.Equal(t, want, mustRepair(t, withUser(orchidServer, user), Options{}).Secret, user)
	}
}

func TestRepairMendsWhatKeepsKubectlFromLoadingAFile(t *testing.T) {
	for text, want := range map[string]string{
		"apiVersion: " + authenticator.ExecV1Beta1 + " # top\nkind: config\nusers: []\n":  "apiVersion: v1 # top\nkind: Config\nusers: []\n",
		"contexts:\n- name: 007\n  context: {namespace: 2031}\ncurrent-context: 007\n":    "contexts:\n- name: \"007\"\n  context: {namespace: \"2031\"}\ncurrent-context: \"007\"\n",
		`{"users":[{"name":"gke","user":{"exec":{"command":"g","args":[true,1.50]}}}]}`:   `{"users":[{"name":"gke","user":{"exec":{"command":"g","args":["true","1.50"]}}}]}`,
		"contexts:\n- {name: a, context: &c {namespace: no}}\n- {name: b, context: *c}\n": "contexts:\n- {name: a, context: &c {namespace: \"no\"}}\n- {name: b, context: *c}\n",
	} {
		result := requireRepairKeepsMeaning(t, text, Options{})
		assert.Equal(t, want, string(result.Data))
		assert.Empty(t, result.Warnings)
		_, err := kubeconfig.Load("", result.Data)
		assert.NoError(t, err)
	}
}

func TestRepairNamesAFaultWithNoOneAnswerAndMendsTheRest(t *testing.T) {
	text := strings.Replace(withUser(orchidServer, "exec: {"+beta+"command: aws, args: [eks, get-token, --cluster-name, orchid]}"),
		"contexts:", "- name: other\n  cluster: {certificate-authority-data: DATA+OMITTED.}\ncontexts:", 1)
	result := requireRepairKeepsMeaning(t, text, Options{})
	assert.Contains(t, string(result.Data), soundExec)
	assert.Contains(t, fmt.Sprint(result.Warnings), `kubectl cannot load this file: line 6: clusters[1].cluster.certificate-authority-data is not base64 (cluster "other")`)
}

func TestRepairFindsARegionInAnotherFile(t *testing.T) {
	const user = "exec: {" + beta + "command: eksauth, args: [token, -i, orchid]}"
	const elsewhere = "https://0A1B2C.gr7.us-east-2.eks.amazonaws.com"
	sections := func(server string) (clusters, contexts, users string) {
		rest, users, _ := strings.Cut(withUser(server, user), "users:")
		clusters, contexts, _ = strings.Cut(rest, "contexts:")
		return clusters, "contexts:" + contexts, "users:" + users
	}
	clusters, contexts, users := sections(orchidServer)
	for name, c := range map[string]struct {
		own    string
		others []string
	}{
		"cluster elsewhere":           {contexts + users, []string{clusters}},
		"each in a file":              {users, []string{contexts, clusters}},
		"the same names in each file": {withUser(orchidServer, user), []string{withUser(elsewhere, user)}},
	} {
		var others kubeconfig.List
		for _, text := range c.others {
			others = append(others, kubeconfig.File{Document: sample.Parse(t, text)})
		}
		result, err := MendAmong(others, []byte(c.own), Options{}, repairTime)
		require.NoError(t, err)
		assert.Contains(t, string(result.Data), "--region, eu-west-1", name)
	}
}

func TestRepairUnderstandsEveryFlagOfToken(t *testing.T) {
	for _, flag := range authenticator.EKSAuth.Flags() {
		if flag.Refusal != "" || flag.Effect == authenticator.ChangesOutput || flag.Option == "region" {
			continue
		}
		value := cmp.Or(map[string]string{"sessionTags": "a=b", "durationSeconds": "1h", "output": "json"}[flag.Option], "value")
		for spelling := range strings.FieldsSeq(flag.Spellings) {
			if !flag.Switch {
				spelling += ", " + value
			}
			exec := "exec: {" + beta + "command: eksauth, args: [token, --cluster-name, orchid, " + spelling + "%s]}"
			result := requireRepairKeepsMeaning(t, withUser(orchidServer, fmt.Sprintf(exec, "")), Options{})
			assert.Equal(t, withUser(orchidServer, fmt.Sprintf(exec, ", --region, eu-west-1")), string(result.Data))
			assert.Empty(t, result.Warnings)
		}
	}
}

func TestAnSSOUserMovesOnlyToAProgramThatHasItsFlags(t *testing.T) {
	text := withUser(orchidServer, "exec: {"+beta+`command: eksauth, args: [token, -i, orchid, --sso-session, work, --sso-account, "011122223333", --sso-role, Admin]}`)
	assert.Empty(t, requireRepairKeepsMeaning(t, text, Options{Authenticator: authenticator.PulumiPlugin}).Warnings)
	assert.Contains(t, fmt.Sprint(requireRepairKeepsMeaning(t, text, Options{Authenticator: authenticator.AWSCLI}).Warnings), "nothing like --sso-session")
}

func TestRepairFindsTheRegionWhereverAContextTellsIt(t *testing.T) {
	const arn = "'arn:aws:eks:eu-west-1:111122223333:cluster/orchid'"
	user := "exec: {" + beta + "command: aws-iam-authenticator, args: [token, -i, orchid]}"
	tunnel := withUser("https://127.0.0.1:8443", user)
	for name, text := range map[string]string{
		"the host":           withUser(orchidServer, user),
		"the TLS name":       sample.Swap(t, tunnel, "8443'", "8443', tls-server-name: a.gr7.eu-west-1.eks.amazonaws.com"),
		"the cluster's name": sample.Swap(t, tunnel, "name: k\n", "name: "+arn+"\n", "cluster: k,", "cluster: "+arn+","),
		"the context's name": sample.Swap(t, tunnel, "name: c\n", "name: "+arn+"\n"),
		"the user's name":    sample.Swap(t, tunnel, "name: u\n", "name: "+arn+"\n", "user: u}", "user: "+arn+"}"),
		"the signed name":    sample.Swap(t, tunnel, "-i, orchid", "-i, "+arn),
	} {
		list := kubeconfig.List{{Document: sample.Parse(t, text)}}
		context, err := list.Resolve(list.ContextNames()[0])
		require.NoError(t, err)
		require.Equal(t, "eu-west-1", context.Region(), name)

		result, err := Mend([]byte(text), Options{}, repairTime)
		require.NoError(t, err)
		assert.Contains(t, string(result.Data), "--region, eu-west-1", name)
		assert.Equal(t, configOfText(t, result.Data).Users[0].User, Mended(context.User, Options{Region: context.Region()}, repairTime), name)
	}
}

func TestRepairMendsAMistypedKind(t *testing.T) {
	for _, kind := range []string{"config", "Config.", `" Config "`} {
		result, err := Mend([]byte(sample.Swap(t, sample.Mine, "x-unknown:", "kind: "+kind+"\nx-unknown:")), Options{}, repairTime)
		require.NoError(t, err, kind)
		assert.Equal(t, "Config", configOfText(t, result.Data).Kind)
	}
}
