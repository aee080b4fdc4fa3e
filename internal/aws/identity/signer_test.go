package identity

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func envOf(pairs string) map[string]string {
	env := map[string]string{}
	for pair := range strings.FieldsSeq(pairs) {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	return env
}

func TestEveryOptionTellsSignersApart(t *testing.T) {
	base := Identity{RoleARN: "role"}
	for field := range reflect.TypeFor[Identity]().Fields() {
		changed := base
		value := reflect.ValueOf(&changed).Elem().FieldByIndex(field.Index)
		value.Set(reflect.ValueOf(map[reflect.Kind]any{
			reflect.String: "other", reflect.Int: 900, reflect.Bool: true, reflect.Map: map[string]string{"a": "b"},
			reflect.Slice: []AssumeRole{{RoleARN: "hub"}},
		}[value.Kind()]))
		assert.NotEqual(t, NewSigner(base, CLIRules, nil), NewSigner(changed, CLIRules, nil), field.Name)
	}
	signer := NewSigner(base, CLIRules, envOf("AWS_PROFILE=a"))
	assert.Equal(t, signer, NewSigner(Identity{RoleARN: "role", SessionTags: map[string]string{}}, CLIRules, envOf("AWS_PROFILE=a HTTPS_PROXY=p")))
	assert.NotEqual(t, signer, NewSigner(base, SDKRules, envOf("AWS_PROFILE=a")))
	assert.NotEqual(t, signer.Through([]string{"vault", "a b"}), signer.Through([]string{"vault", "a", "b"}))
}

func TestAVariableStaysTextAndABlocksOwnWins(t *testing.T) {
	env := map[string]string{"AWS_CONFIG_FILE": "a\"\nAWS_PROFILE=\"admin\xff", "AWS_DEFAULT_PROFILE": ""}
	signer := NewSigner(Identity{}, CLIRules, env)
	assert.Equal(t, env, signer.Env())
	assert.Empty(t, signer.ActiveProfile())

	here := signer.In(func(name string) (string, bool) { return "ambient", strings.HasSuffix(name, "PROFILE") })
	assert.Equal(t, []string{"ambient", ""}, []string{here.Get(Profile), here.Get(DefaultProfile)})
	assert.Equal(t, signer.Without(NamesProfile, LocatesFiles), here.Without(NamesProfile, LocatesFiles))
}

func TestWhatASignerSays(t *testing.T) {
	const shortKeys = "AWS_PROFILE=ro AWS_ACCESS_KEY=id AWS_SECRET_KEY=hunter2"
	for _, tc := range []struct {
		id      Identity
		rules   Rules
		env     string
		want    string
		chooses bool
	}{
		{env: "AWS_REGION=eu-west-1 AWS_ROLE_SESSION_NAME=me", want: "the default credentials"},
		{id: Identity{RoleARN: "r"}, env: "AWS_DEFAULT_PROFILE=b AWS_PROFILE=a", want: `profile "a" and role r`, chooses: true},
		{rules: SDKRules, env: shortKeys, want: "the keys in its env", chooses: true},
		{rules: CLIRules, env: shortKeys, want: `profile "ro"`, chooses: true},
		{rules: CLIRules, env: "AWS_ACCESS_KEY=id AWS_SECRET_KEY=hunter2", want: "the default credentials"},
		{id: Identity{Profile: "ops"}, env: shortKeys, want: `profile "ops"`, chooses: true},
		{rules: SDKRules, env: "AWS_PROFILE=a AWS_WEB_IDENTITY_TOKEN_FILE=jwt", want: "the web identity in its env", chooses: true},
		{rules: CLIRules, env: "BOTO_CONFIG=boto", want: "the credentials in its env", chooses: true},
		{id: Identity{SSOSession: "work", SSOAccount: "1", SSORole: "View"}, want: "the SSO role View in 1"},
	} {
		signer := NewSigner(tc.id, tc.rules, envOf(tc.env))
		assert.Equal(t, tc.want, signer.String(), tc.env)
		assert.Equal(t, tc.chooses, signer.ChoosesCredentials(), tc.env)
	}
}
