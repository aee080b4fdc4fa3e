package signer_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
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

func TestTokenSignsAsTheAuthenticatorDoesOnCleanFiles(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws-iam-authenticator")
	args := []string{"token", "-i", "orchid", "--region", awstest.Region}
	m.Setenv("AWS_REGION=" + awstest.Region) // It needs this too, to trade a web identity.
	const setups = 200
	signed := 0
	for seed := range uint64(setups) {
		s := newGenerator(m, seed, true).generate()
		if theirs := m.try(s, m.program("aws-iam-authenticator", args...)); theirs.Signer != "" {
			signed++
			ours := m.try(s, m.program("eksauth", args...))
			// Its SDK asks for sessions of another length, so the steps are compared by who took part.
			require.Equal(t, []any{theirs.Signer, theirs.identities()}, []any{ours.Signer, ours.identities()}, "seed %d\n%s\n%s", seed, s, ours.stderr)
		}
	}
	t.Logf("aws-iam-authenticator signed in %d of %d setups", signed, setups)
	assert.Greater(t, signed, setups/2)
}
