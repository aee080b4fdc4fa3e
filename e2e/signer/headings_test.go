package signer_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

var headingLine = regexp.MustCompile(`(?m)^[ \t]*\[.*\n`)

// faultyLine is how we refuse a file.
const faultyLine = `\.aws/(config|credentials): line \d+ .*\nhint: `

func refusesAFile(awsCLI outcome) bool {
	return strings.Contains(awsCLI.stderr, "Unable to parse config file")
}

// slip is a setup after one slip with a heading.
type slip struct {
	kind string
	setup
}

// slips returns each slip that can be made with each heading of a setup.
func slips(s setup, random *rand.Rand) (all []slip) {
	for _, name := range slices.Sorted(maps.Keys(s.files)) {
		if !strings.Contains(name, ".aws/") {
			continue
		}
		text := s.files[name]
		headings := headingLine.FindAllStringIndex(text, -1)
		for _, at := range headings {
			heading := text[at[0]:at[1]]
			add := func(kind, replacement string) {
				files := maps.Clone(s.files)
				files[name] = text[:at[0]] + replacement + text[at[1]:]
				all = append(all, slip{kind, setup{files: files, env: s.env, flags: s.flags}})
			}
			add("commented out", []string{"#", "# ", ";"}[random.IntN(3)]+heading)
			add("lost", "")
			if other := headings[random.IntN(len(headings))]; other[0] != at[0] {
				add("repeated", text[other[0]:other[1]])
			}
		}
	}
	return all
}

// The settings under a lost heading join the section above, so that one profile can sign as another.
func TestAfterASlipWithAHeadingWeSignOnlyAsTheAWSCLIDoes(t *testing.T) {
	const workers, each, slipsEach = 2, 50, 5
	for worker := range uint64(workers) {
		t.Run(fmt.Sprint("from seed ", worker*each), func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, "aws")
			awsCLI := m.startAWSCLI()
			ask := func(s setup) outcome { return m.try(s, awsCLI(getToken(s)...)) }
			counts := map[string]int{}
			for seed := worker * each; seed < (worker+1)*each; seed++ {
				s, random := generateTeam(m, seed), rand.New(rand.NewPCG(seed, 1))
				before, all := ask(s), slips(s, random)
				if before.Signer == "" {
					continue
				}
				random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
				// Asking the AWS CLI is slow, so it gets every slip that changes our signer, and a few of the others.
				for i, slip := range all {
					ours := m.try(slip.setup, m.program("eksauth", getToken(s)...))
					if i >= slipsEach && (ours.Signer == "" || ours.sameAs(before)) {
						continue
					}
					theirs := ask(slip.setup)
					why := fmt.Sprintf("seed %d, a heading is %s\n%s\naws: %s\neksauth: %+v\nbefore: %+v", seed, slip.kind, slip.setup, theirs.stderr, ours, before)
					require.True(t, ours.sameAs(theirs), "the AWS CLI gave %+v: %s", theirs, why)
					if theirs.Signer != "" {
						counts["both signed"]++
					} else if refusesAFile(theirs) {
						counts["both refused the file: "+slip.kind]++
						require.Regexp(t, faultyLine, ours.stderr, why)
					}
				}
			}
			t.Log(counts)
			assert.Len(t, counts, 4, "each result must occur")
		})
	}
}

func TestAProfileNeverTakesTheRoleOfACommentedOutOne(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws")
	role := func(name string) string {
		return "sso_session = corp\nsso_account_id = " + awstest.Account + "\nsso_role_name = " + name + "\n"
	}
	with := func(heading string) setup {
		return setup{flags: []string{"--profile", "view"}, files: map[string]string{".aws/config": "[profile view]\n" + role("p-sso") +
			"[sso-session corp]\nsso_start_url = " + awstest.StartURL + "\nsso_region = " + awstest.SSORegion + "\n" + heading + role("other-sso")}}
	}
	whole := with("[profile admin]\n")
	require.Contains(t, m.try(whole, m.program("eksauth", getToken(whole)...)).Signer, "/p-sso/")
	for _, s := range []setup{with("# [profile admin]\n"), with("")} {
		require.Contains(t, m.try(s, m.program("aws", getToken(s)...)).stderr, "sso_role_name is inconsistent")
		for _, args := range [][]string{getToken(s), {"token", "-i", "orchid", "--region", awstest.Region, "--profile", "view"}} {
			ours := m.try(s, m.program("eksauth", args...))
			assert.Empty(t, ours.Steps)
			assert.Contains(t, ours.stderr, `profile "view" and its sso-session disagree on sso_role_name`)
		}
	}
}
