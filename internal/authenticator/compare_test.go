package authenticator

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
)

// blockOfLine reads a command line. The NAME=value words before the command are the block's env.
func blockOfLine(line string) Block {
	var env []EnvVar
	for {
		word, rest, _ := strings.Cut(line, " ")
		name, value, isVariable := strings.Cut(word, "=")
		if !isVariable {
			break
		}
		env, line = append(env, EnvVar{name, value}), rest
	}
	exec := execOfLine(line)
	exec.Env = env
	return ReadBlock(&exec)
}

func TestCompareKnowsEveryOption(t *testing.T) {
	var classed []string
	for _, class := range aspects {
		classed = append(classed, class.options...)
	}
	assert.ElementsMatch(t, option.Names(Invocation{}), classed, "each option needs one aspect")

	target := Target{ClusterName: "orchid", Region: "eu-west-1"}
	plain := Login{Authenticator: EKSAuth}
	for _, name := range option.Names(identity.Identity{}) {
		changed := plain
		setOption(&changed.Identity, name, rand.New(rand.NewPCG(1, 1)))
		found := Compare(changed.Block(target), plain.Block(target))
		require.Len(t, found.Dropped(), 1, name)
		assert.Equal(t, name, found[0].Option)
		assert.False(t, found.SameSigner(), name)
	}
}

func TestCompareClassesEachDifference(t *testing.T) {
	const (
		ours = "eksauth eks get-token --cluster-name orchid"
		aws  = "aws eks get-token --cluster-name orchid"
		role = " --role-arn " + deployerARN
		hub  = " --assume-role arn:aws:iam::111122223333:role/hub"
		last = " --assume-role " + deployerARN
		keys = "AWS_ACCESS_KEY_ID=id "
	)
	labels := map[Aspect]string{Credentials: "credentials", Role: "role", Session: "session", Precedence: "precedence", Cluster: "cluster", Region: "region", Setting: "setting"}
	for _, tc := range []struct{ was, now, want string }{
		{"AWS_CLI_AUTO_PROMPT=off " + aws + " --output json --no-cli-pager" + role, aws + " --role=" + deployerARN, ""},
		{ours + role + " -s me", ours + ` --assume-role {"roleArn":"` + deployerARN + `","sessionName":"me"}`, ""},
		{"eksauth eks get-token --cluster-name arn:aws:eks:eu-west-1:111122223333:cluster/orchid", ours + " --region eu-west-1", ""},
		{aws, ours, "setting authenticator"},
		{"aws-iam-authenticator token -i orchid", ours, "setting authenticator, precedence the order of credentials"},
		{"AWS_ACCESS_KEY=a AWS_SECRET_KEY=b eksauth token -i orchid", "AWS_ACCESS_KEY=a AWS_SECRET_KEY=b " + ours, "credentials the order of credentials"},
		{ours + role + " -e 42 --no-cache", ours + role, "-session -e, -setting --no-cache"},
		{ours, ours + role, "+role --role-arn"},
		{ours + hub + last, ours + role, "+role --role-arn, -role --assume-role"},
		{ours + role, ours + ` --assume-role {"roleArn":"` + deployerARN + `","policy":"{}"}`, "+session --assume-role"},
		{"AWS_PROFILE=ops " + aws, aws + " --profile ops", "+precedence --profile, -precedence AWS_PROFILE"},
		{"AWS_PROFILE=ops " + aws, aws + " --profile admin", "+credentials --profile, -credentials AWS_PROFILE"},
		{keys + "AWS_PROFILE=ops " + aws, keys + aws + " --profile ops", "+credentials --profile, -credentials AWS_PROFILE"},
		{keys + aws + " --profile ops", aws + " --profile ops", "-precedence AWS_ACCESS_KEY_ID"},
		{"AWS_CONFIG_FILE=a HTTPS_PROXY=p " + aws, "AWS_CONFIG_FILE=b " + aws, "credentials AWS_CONFIG_FILE, -setting HTTPS_PROXY"},
		{"aws-vault exec view -- " + aws, "aws-vault exec admin -- " + aws, "credentials wrapper"},
		{"/opt/" + aws + " --debug", aws, "-setting command, -setting --debug"},
		{aws + " --region eu-west-1", "aws eks get-token --cluster-name lily --region us-east-1", "cluster --cluster-name, region --region"},
		{"token.sh view", "token.sh view", ""},
		{"token.sh view", "token.sh admin", "credentials wrapper"},
	} {
		var got []string
		for _, d := range Compare(blockOfLine(tc.was), blockOfLine(tc.now)) {
			sign := map[[2]bool]string{{true, false}: "-", {false, true}: "+"}[[2]bool{d.Dropped, d.Added}]
			got = append(got, sign+labels[d.Aspect]+" "+d.Name)
		}
		assert.Equal(t, tc.want, strings.Join(got, ", "), "%s, then %s", tc.was, tc.now)
	}
}

func TestNoBlockReadsAsTheDefaultCredentials(t *testing.T) {
	found := Compare(ReadBlock(nil), blockOfLine("aws eks get-token --cluster-name orchid"))
	assert.True(t, found.SameSigner())
	assert.True(t, slices.Contains(found.Names(), "--cluster-name"))
}
