package authenticator

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// setOption gives an option a value by its type, so that a new option needs no edit here.
func setOption(id *identity.Identity, name string, random *rand.Rand) {
	text := func() string {
		texts := []string{"plain", "-x", "--region", "a=b", "two words", "--", "token", "eks", "aws", "$(x)'\"", "é", "012345678901", "1e3", "y"}
		return texts[random.IntN(len(texts))]
	}
	switch field := option.Field(id, name); field.Kind() {
	case reflect.String:
		field.SetString(text())
	case reflect.Bool:
		field.SetBool(true)
	case reflect.Int:
		field.SetInt(900 + random.Int64N(40000))
	case reflect.Slice:
		id.AssumeRoles = []identity.AssumeRole{{RoleARN: deployerARN}, {
			RoleARN: text(), ExternalID: text(), SessionName: text(), SourceIdentity: text(), Tags: map[string]string{text(): text()},
			Duration: text(), Policy: text(), PolicyARNs: []string{text()}, TransitiveTagKeys: []string{text()},
		}}
	default:
		field.Set(reflect.ValueOf(map[string]string{"team": text(), "-k": ""}))
	}
}

func TestEveryOptionIsRenderedOrRefused(t *testing.T) {
	target := Target{ClusterName: "orchid", Region: "eu-west-1"}
	for _, name := range option.Names(identity.Identity{}) {
		for _, program := range Authenticators() {
			plain, login := Login{Authenticator: program}, Login{Authenticator: program}
			setOption(&login.Identity, name, rand.New(rand.NewPCG(1, 1)))
			rendered := !slices.Equal(plain.Args(target), login.Args(target))
			refused := slices.ContainsFunc(login.Faults(), func(fault problem.Field) bool {
				return fault.Path == name && slices.Contains(fault.Assumes, "authenticator")
			})
			assert.NotEqual(t, rendered, refused, "%s under %s", name, program)
			assert.True(t, rendered || program != EKSAuth, "our own program lacks a row for %s", name)
		}
	}
}

func TestEveryBlockThatWeWriteReadsBack(t *testing.T) {
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 10))
		login := Login{
			Authenticator: Authenticators()[random.IntN(len(Authenticators()))],
			Rules:         identity.Rules(random.IntN(2)),
			Wrapper:       [][]string{nil, {"aws-vault", "exec", "aws", "--"}, {"sudo"}, {"env", "A=b"}}[random.IntN(4)],
		}
		for _, name := range option.Names(login.Identity) {
			if login.Authenticator.Expresses(name) && random.IntN(3) == 0 {
				setOption(&login.Identity, name, random)
			}
		}
		login.Cache = login.Authenticator.Expresses("cache") && random.IntN(2) == 0
		login.NoCache = login.Authenticator.Expresses("noCache") && random.IntN(2) == 0
		login.AutoLogin = login.Authenticator.Expresses("autoLogin") && random.IntN(2) == 0
		target := Target{ClusterName: []string{"orchid", "token", "aws"}[random.IntN(3)], Region: "eu-west-1"}
		if random.IntN(4) == 0 {
			target.OutpostClusterID = "4f2a"
		}

		exec := login.Exec(target)
		inv, err := ParseExec(exec)
		require.NoError(t, err, "seed %d: %q", seed, exec.Args)
		require.Equal(t,
			[]any{login.Authenticator, login.SigningRules(), login.Identity, login.Conveniences, len(login.Wrapper), target.SignedName(), target.Region},
			[]any{inv.Authenticator, inv.SigningRules(), inv.Identity, inv.Conveniences, len(inv.Wrapper), inv.SignedName(), inv.Region},
			"seed %d: %q", seed, exec.Args)
	}
}

func TestAnUnknownAuthenticatorIsNeverTheAWSCLI(t *testing.T) {
	login := Login{Authenticator: "kubelogin"}
	assert.Empty(t, login.Exec(Target{ClusterName: "orchid", Region: "eu-west-1"}).Command)
	assert.Equal(t, "authenticator", login.Faults()[0].Path)
}

func TestAConvenienceThatTheProgramLacksIsRefused(t *testing.T) {
	login := Login{Authenticator: IAMAuthenticator, Conveniences: Conveniences{Cache: true, AutoLogin: true}}
	faults := login.Faults()
	require.Len(t, faults, 1)
	assert.Equal(t, "autoLogin", faults[0].Path)
	assert.Equal(t, `set authenticator to "eksauth" or "pulumi"`, faults[0].Fix)
}

func TestAValueThatMayLoseItsQuotesIsJoinedToItsFlag(t *testing.T) {
	target := Target{ClusterName: "1e3", Region: "eu-west-1"}
	login := Login{Authenticator: EKSAuth, Identity: identity.Identity{Profile: "012345678901", ExternalID: "111122223333"}}
	assert.Equal(t, []string{"eks", "get-token", "--cluster-name=1e3", "--region", "eu-west-1", "--profile=012345678901", "--external-id", "111122223333"}, login.Args(target))
}
