package signer_test

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

func getToken(s setup) []string {
	return append([]string{"--region", awstest.Region, "eks", "get-token", "--cluster-name", "orchid", "--output", "json"}, s.flags...)
}

var identityName = regexp.MustCompile(`\b(` + strings.Join(owners, "|") + `)-(role|web|sso|console|process|config|credentials|inherited|keys|container|instance|boto|tools)\b`)

// identities lists every identity that had a part in an outcome.
func (o outcome) identities() []string {
	return slices.Compact(slices.Sorted(slices.Values(identityName.FindAllString(fmt.Sprint(o.Signer, o.Steps), -1))))
}

// sameAs reports whether the same identity signed, by the same steps, or nobody signed for either.
func (o outcome) sameAs(other outcome) bool {
	return o.Signer == other.Signer && (o.Signer == "" || slices.Equal(o.Steps, other.Steps))
}

func TestGetTokenSignsAsTheAWSCLIDoes(t *testing.T) {
	const workers, each = 2, 600
	for worker := range uint64(workers) {
		t.Run(fmt.Sprint("from seed ", worker*each), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "aws")
			awsCLI := m.startAWSCLI()
			signed, refused, warned, sources := 0, 0, 0, map[string]bool{}
			for seed := worker * each; seed < (worker+1)*each; seed++ {
				s := newGenerator(m, seed, false).generate()
				theirs, ours := m.try(s, awsCLI(getToken(s)...)), m.try(s, m.program("eksauth", getToken(s)...))
				why := fmt.Sprintf("seed %d\n%s\naws: %s\neksauth: %s", seed, s, theirs.stderr, ours.stderr)
				if seed%each < 4 {
					whole := m.try(s, m.program("aws", getToken(s)...))
					require.Equal(t, []any{whole.Signer, whole.Steps}, []any{theirs.Signer, theirs.Steps}, "the shortcut differs from the whole AWS CLI: %s", why)
				}
				require.True(t, ours.sameAs(theirs), "we gave %+v, and the AWS CLI %+v: %s", ours, theirs, why)
				if theirs.Signer == "" {
					if refusesAFile(theirs) {
						refused++
						require.Regexp(t, faultyLine, ours.stderr, why)
					}
					continue
				}
				signed++
				for _, identity := range ours.identities() {
					_, source, _ := strings.Cut(identity, "-")
					sources[source] = true
				}

				token := m.try(s, m.program("eksauth", append([]string{"token", "--cluster-name", "orchid", "--region", awstest.Region}, s.flags...)...))
				if warns := strings.Contains(token.stderr, "where the AWS CLI would use"); token.Signer != "" {
					differs := !slices.Equal(token.identities(), theirs.identities()) || len(token.Steps) != len(theirs.Steps)
					require.Equal(t, differs, warns, "token: %+v\n%s", token, why)
					if warns {
						warned++
					}
				}
			}
			t.Logf("the AWS CLI signed in %d of %d setups, and refused a file in %d; token would sign as someone else, and warned, in %d", signed, each, refused, warned)
			assert.Positive(t, refused)
			assert.Greater(t, signed, each/2)
			assert.Positive(t, warned)
			assert.Subset(t, slices.Collect(maps.Keys(sources)),
				[]string{"role", "web", "sso", "console", "process", "config", "credentials", "keys", "container", "instance"})
		})
	}
}

// sourceBy asks offline, in this process, which source a set of rules picks for a setup that has no flags.
func (m *machine) sourceBy(rules identity.Rules, s setup) (origin awscreds.Origin) {
	m.try(s, func(env []string) rig.Output {
		variables := map[string]string{}
		for _, pair := range env {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		origin = awscreds.SourceOf(identity.NewSigner(identity.Identity{}, rules, variables))
		return rig.Output{}
	})
	return origin
}

// TestMain keeps a developer's own variables from sourceBy.
func TestMain(m *testing.M) {
	for _, name := range append(identity.Variables(), "AWS_EC2_METADATA_DISABLED") {
		_ = os.Unsetenv(string(name))
	}
	m.Run()
}

func TestTokenSignsAsTheAuthenticatorDoesAndASwitchIsForeseen(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws-iam-authenticator", "aws")
	awsCLI := m.startAWSCLI()
	args := []string{"token", "-i", "orchid", "--region", awstest.Region}
	m.Setenv("AWS_REGION=" + awstest.Region) // It needs this too, to trade a web identity.
	const setups = 200
	signed, switches := 0, map[bool]int{}
	for seed := range uint64(setups) {
		s := newGenerator(m, seed, true).generate()
		theirs := m.try(s, m.program("aws-iam-authenticator", args...))
		if theirs.Signer == "" {
			continue
		}
		signed++
		ours := m.try(s, m.program("eksauth", args...))
		// Its SDK asks for sessions of another length, so the steps are compared by who took part.
		require.Equal(t, []any{theirs.Signer, theirs.identities()}, []any{ours.Signer, ours.identities()}, "seed %d\n%s\n%s", seed, s, ours.stderr)

		asCLI, bySDK, byCLI := m.try(s, awsCLI(getToken(s)...)), m.sourceBy(identity.SDKRules, s), m.sourceBy(identity.CLIRules, s)
		differs := asCLI.Signer != "" && !slices.Equal(theirs.identities(), asCLI.identities())
		require.Equal(t, differs, bySDK.DiffersFrom(byCLI), "seed %d: we foresaw %s and %s, and the peers gave %+v and %+v\n%s", seed, bySDK, byCLI, theirs, asCLI, s)
		switches[differs]++
	}
	t.Logf("aws-iam-authenticator signed in %d of %d setups, and the AWS CLI picked another source in %d of those", signed, setups, switches[true])
	assert.Greater(t, signed, setups/2)
	assert.Len(t, switches, 2)
}
