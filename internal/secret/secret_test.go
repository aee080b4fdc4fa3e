package secret_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

const privateKey = "-----BEGIN EC PRIVATE KEY-----\nhunter2\n-----END EC PRIVATE KEY-----"

func TestNames(t *testing.T) {
	for name := range strings.FieldsSeq(`AWS_SECRET_ACCESS_KEY aws_session_token AWS_SECRET_KEY AWS_CONTAINER_AUTHORIZATION_TOKEN
		AWS_VAULT_FILE_PASSPHRASE --token --client-secret -password client-key-data accessKey secretKey PGPASSWORD MYSQL_PWD
		GITHUB_TOKEN_CI DD_API_KEY VAULT_SECRET_ID OP_SESSION_team X-Amz-Signature`) {
		assert.True(t, secret.IsName(name), name)
	}
	for name := range strings.FieldsSeq(`AWS_REGION SECRET_STORE_REGION KMS_KEY_REGION AWS_PROFILE AWS_WEB_IDENTITY_TOKEN_FILE tokenFile
		client-key --token-only --token-cache-dir AWS_SESSION_TOKEN_TTL AWS_ACCESS_KEY_ID PWD KEY SSH_AUTH_SOCK --sso-session
		--external-id certificate-authority-data TOKENIZERS_PARALLELISM`) {
		assert.False(t, secret.IsName(name), name)
	}
}

func TestTextLosesItsCredentialsAndNothingElse(t *testing.T) {
	for text, want := range map[string]string{
		"export AWS_SESSION_TOKEN=hunter2 && aws":       "export AWS_SESSION_TOKEN=[hidden] && aws",
		`TOKEN='hunter'\''s 2' aws`:                     "TOKEN='[hidden]' aws",
		`TOKEN="hunter \" 2"; aws`:                      `TOKEN="[hidden]"; aws`,
		`export 'TOKEN=hunter 2' x`:                     "export 'TOKEN=[hidden]' x",
		"PASSWORD=hunter's2 refused":                    "PASSWORD=[hidden] refused",
		"login --client-secret hunter2 --region r":      "login --client-secret [hidden] --region r",
		"login --token \\\n  hunter2":                   "login --token \\\n  [hidden]",
		"aws_secret_access_key = hunter2":               "aws_secret_access_key = [hidden]",
		`{"SessionToken":"hunter2","Version":1}`:        `{"SessionToken":"[hidden]","Version":1}`,
		"# token: hunter2":                              "# token: [hidden]",
		"sent Authorization: Bearer hunter2 twice":      "sent Authorization: [hidden] twice",
		"via http://ann:hun/t@er2@proxy:3128 failed":    "via http://ann:[hidden]@proxy:3128 failed",
		"HTTPS_PROXY=ann:hunter2@proxy aws":             "HTTPS_PROXY=ann:[hidden]@proxy aws",
		"GET https://idp.test/?a=1&token=hunter2 broke": "GET https://idp.test/?a=1&token=[hidden] broke",
		"got k8s-aws-v1.aHR0cHM, eyJhbGciOiJub25l.e30.": "got [hidden], [hidden]",
		"a " + privateKey + " b":                        "a [hidden] b",
		"a " + privateKey[:40]:                          "a [hidden]",

		base64.StdEncoding.EncodeToString([]byte(privateKey)): "[hidden]",
	} {
		var r secret.Redactor
		assert.True(t, secret.InText(text), text)
		assert.Equal(t, want, r.Text(text))
		assert.Equal(t, want, r.Text(want), "a second pass changes nothing")
	}
	for _, text := range []string{
		"", "aws eks get-token --cluster-name orchid --token-only --region eu-west-1", "TOKEN= aws", "remove the token:\neksauth repair",
		"Error loading SSO Token: Token for work does not exist", "ExpiredToken: the security token has expired",
		"arn:aws:sts::111122223333:assumed-role/ops/ann@example.com", "Kubernetes user sso:ann@example.com",
		"http://ann@proxy:3128", "https://idp.test:8443/users/ann@example.com", "-----BEGIN CERTIFICATE-----\nMIIB",
	} {
		assert.False(t, secret.InText(text), text)
		assert.Equal(t, text, new(secret.Redactor).Text(text))
	}
}

func TestACAIsNoCredential(t *testing.T) {
	assert.False(t, secret.InValue("certificateAuthorityData",
		base64.StdEncoding.EncodeToString([]byte("-----BEGIN CERTIFICATE-----\n"+strings.Repeat("MIIB", 200)))))
}

func TestAValueInAWordRunsToItsEnd(t *testing.T) {
	for _, c := range [][2][]string{
		{{"login", "--token", "it's a b", "--region", "r"}, {"login", "--token", "[hidden]", "--region", "r"}},
		{{"--token=a b\nc"}, {"--token=[hidden]"}},
		{{"env", "API_KEY=a b", "aws"}, {"env", "API_KEY=[hidden]", "aws"}},
		{{"--env=API_KEY=a b"}, {"--env=API_KEY=[hidden]"}},
		{{"--proxy", "ann:a b@proxy"}, {"--proxy", "ann:[hidden]@proxy"}},
		{{"sh", "-c", "API_KEY=a aws"}, {"sh", "-c", "API_KEY=[hidden] aws"}},
	} {
		assert.True(t, secret.InWords(c[0]), c[0])
		assert.Equal(t, c[1], new(secret.Redactor).Words(c[0]))
	}
	assert.False(t, secret.InWords([]string{"eksauth", "token", "-i", "token", "--token-only", "--session-tag", "team=a"}))
}

func TestAKnownSecretIsHiddenHoweverItIsQuoted(t *testing.T) {
	const planted = "first's \"line\"\n\tsecond  <line>"
	var r secret.Redactor
	r.AddValue("VAULT_TOKEN", planted)
	r.AddValue("USE_TOKEN", "true")
	r.AddValue("AWS_REGION", "eu-west-1")
	r.Add("abcdef", "defghi")
	for text, want := range map[string]string{
		planted:                    "[hidden]",
		fmt.Sprintf("%q", planted): `"[hidden]"`,
		strings.Join(strings.Fields(planted), " "): "[hidden]",
		`'first'\''s "line"'`:                      "'[hidden]'",
		"at second  <line>.":                       "at [hidden].",
		"abcdefghi":                                "[hidden]",
		"true in eu-west-1":                        "true in eu-west-1",
	} {
		assert.Equal(t, want, r.Text(text))
	}
}

func TestThePiecesOfASecretInputAreHidden(t *testing.T) {
	for input, message := range map[string]string{
		"arn:aws:iam::111122223333:role/team/hunter2": "role hunter2",
		"https://Hunter2.example.com:443":             "dial hunter2.example.com",
		"http://ann:hunter2@proxy":                    "bad hunter2",
		"~/hunter2//config":                           "mkdir /home/ann/hunter2: not a directory",
		"./hunter2":                                   "open /work/hunter2",
		"one\nhunter2":                                "line hunter2",
	} {
		r := secret.Redactor{Mask: "[secret]"}
		r.AddInput(input)
		assert.NotContains(t, r.Text(message), "hunter2")
		assert.Contains(t, r.Text(message), "[secret]")
	}
}

func FuzzRedactor(f *testing.F) {
	f.Add(`sh -c "TOKEN='a b' x --password y http://a:b@c"`, "hunter2")
	f.Fuzz(func(t *testing.T, text, known string) {
		var r secret.Redactor
		r.AddWords(text, known)
		r.AddInput(known)
		shown := r.Words([]string{text, known})[1] + r.Text(text+"\x00"+known)
		if known = strings.TrimSpace(known); len(known) >= 3 && !strings.ContainsAny(known, "[]") && !strings.Contains("hidden", known) {
			assert.NotContains(t, shown, known)
		}
	})
}

func TestAPublicNameIsNotHiddenForAValueThatIsPartOfIt(t *testing.T) {
	var r secret.Redactor
	r.AddValue("SONAR_PROJECT_KEY", "orchid")
	r.AddValue("VAULT_TOKEN", "orchid-hunter2")
	assert.Equal(t, "cluster [hidden]", r.Text("cluster orchid"))
	r.AddPublic("orchid.eu-west-1")
	assert.Equal(t, "cluster orchid, [hidden]", r.Text("cluster orchid, orchid-hunter2"))
	assert.Equal(t, []string{"--name", "orchid", "--token", "[hidden]"}, r.Words([]string{"--name", "orchid", "--token", "orchid"}))
}
