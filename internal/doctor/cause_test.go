package doctor_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/signin"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func stating(cause problem.Cause, words string) program {
	return fails("eksauth: " + words + "\nhint: a hint\n" + problem.CausePrefix + string(cause))
}

// Each message has the words of every other cause, or of none.
func TestEksauthsOwnFailureIsJudgedByItsCauseAlone(t *testing.T) {
	for cause, want := range map[problem.Cause]struct {
		id    string
		waits bool
	}{
		"":                        {"command", true},
		problem.WrongUsage:        {"command", false},
		problem.NoRegion:          {"region", false},
		problem.AWSUnavailable:    {"credentials", true},
		problem.RoleDenied:        {"credentials", true},
		problem.BadCredentials:    {"credentials", true},
		problem.NoCredentials:     {"credentials", false},
		problem.NeedsMFA:          {"credentials", false},
		problem.SSOLoginEnded:     {"credentials", false},
		problem.ConsoleLoginEnded: {"credentials", false},
		"from-a-later-release":    {"credentials", true},
	} {
		for _, words := range []string{"it went wrong", "usage: no region, profile, MFA code, the SSO login expired, dial tcp"} {
			w := newWorld(t)
			w.program("aws", stating(cause, words))
			fault := firstFault(w.examine())
			assert.Equal(t, want.id, fault.ID, cause)
			assert.True(t, strings.HasSuffix(fault.Detail, words), fault.Detail)
			assert.NotContains(t, line(fault), problem.CausePrefix)

			ctx, cancel := context.WithCancel(t.Context())
			_, err := signin.WaitUntilReady(ctx, w.config, nil, func(string) { cancel() })
			cancel()
			assert.Equal(t, want.waits, errors.Is(err, context.Canceled), cause)
		}
	}
}

func TestAFailingSTSIsOneCheckWithOrWithoutAProfile(t *testing.T) {
	for _, flags := range [][]string{nil, {"--profile", "ops"}} {
		w := newWorld(t)
		w.write(".aws/credentials", "[ops]\n"+w.keys.INI())
		w.useEksauth(append(flags, "--role-arn", w.aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")}))...)
		t.Setenv("AWS_MAX_ATTEMPTS", "1")
		w.aws.Inject("AssumeRole", awstest.ServerError, awstest.Always)
		assert.Regexp(t, `^fail credentials: AWS did not answer: .* => let this machine reach`, line(firstFault(w.examine())))
	}
}

func TestATokenSignedForAnARNIsNotBlamedOnTheKeys(t *testing.T) {
	w := newWorld(t)
	w.user.Exec.Args[5] = w.cluster.ARN()
	w.program("aws", w.printToken(w.cluster.ARN()))
	report := w.examine()
	assert.Regexp(t, `^ok credentials: \S+user/ann signs`, line(pick(report, "credentials")))
	assert.Regexp(t, `^fail authentication: .* signed for the cluster name "arn:\S+", but this server is "orchid" => change "arn:\S+" to "orchid"`,
		line(firstFault(report)))

	w = newWorld(t)
	w.user.Exec.Args[5] = w.cluster.ARN()
	w.useEksauth()
	assert.Zero(t, firstFault(w.examine()))
}

func TestNoBrowserOpensUnderAutoLogin(t *testing.T) {
	w := newWorld(t)
	awstest.Unsetenv(t, "CI")
	w.write(".aws/config", awstest.SSOSessionINI("work"))
	w.program("browser", program{})
	t.Setenv("BROWSER", "browser")
	w.useEksauth("--sso-session", "work", "--sso-account", awstest.Account, "--sso-role", "Ops", "--auto-login")
	w.user.Exec.Env = []authenticator.EnvVar{{Name: problem.CauseVariable, Value: ""}}

	const want = "eksauth login --sso-session work"
	assert.Contains(t, firstFault(w.examine()).Fix, want)
	assert.Contains(t, w.survey(), want)
	assert.Contains(t, problem.Hint(signin.Verify(t.Context(), w.config)), want)
	_, err := signin.WaitUntilReady(t.Context(), w.config, time.After(time.Minute), func(string) {})
	assert.Contains(t, problem.Hint(err), want)
	assert.Empty(t, w.runs("browser"))
	assert.Empty(t, w.aws.Calls(""))
}

func TestSilenceFromAWSIsNamed(t *testing.T) {
	// The stand-in listens on a real socket, so these wait in real time, for one short deadline each.
	hang := func(w *world, action string) {
		w.options.Timeout = 2 * time.Second
		w.aws.Inject(action, awstest.Hang, awstest.Always)
	}
	t.Run("a token program that waits for STS", func(t *testing.T) {
		w := newWorld(t)
		w.useEksauth("--role-arn", w.aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")}))
		hang(w, "AssumeRole")
		assert.Regexp(t, `^fail credentials: eksauth gave no token within 3s, and AWS did not answer.* => let this machine reach`, line(firstFault(w.examine())))
	})
	t.Run("a healthy context", func(t *testing.T) {
		w := newWorld(t)
		hang(w, "DescribeCluster")
		report := w.examine()
		assert.Zero(t, firstFault(report))
		assert.Regexp(t, `^ok .* newer CA is not known, since AWS did not answer`, line(pick(report, "tls")))
		assert.Regexp(t, `^skip .* AWS did not answer`, line(pick(report, "access-entry")))
	})
	for want, plant := range map[string]func(*world){
		`fail authentication: .* AWS did not answer.* => let this machine reach`: func(w *world) { w.refuse.Store(true) },
		`fail endpoint: DNS .* AWS did not answer.* => check the name`:           func(w *world) { w.offline(noSuchHost) },
		// With no name to ask for, a listing that fails does not show that the cluster is gone.
		`fail endpoint: DNS [^;]*; EKS could not be asked[^;]* => check the name`: func(w *world) { w.offline(noSuchHost); w.script(w.printToken("orchid")) },
	} {
		w := newWorld(t)
		plant(w)
		awstest.Setenv(t, "AWS_ENDPOINT_URL="+closedPort, "AWS_MAX_ATTEMPTS=1")
		assert.Regexp(t, "^"+want, line(firstFault(w.examine())))
		assert.Contains(t, w.survey(), "\nAWS did not answer about 1 context")
	}
}
