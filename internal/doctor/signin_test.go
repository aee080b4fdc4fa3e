package doctor_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/signin"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

func TestWaitEndsOnceTheServerAccepts(t *testing.T) {
	w := newWorld(t)
	w.refuse.Store(true)
	synctest.Test(t, func(t *testing.T) {
		var statuses []string
		require.NoError(t, signin.Wait(t.Context(), w.config, time.After(time.Hour), func(status string) {
			statuses = append(statuses, status)
			w.refuse.Store(len(statuses) < 8)
		}))
		require.Len(t, statuses, 8)
		assert.Contains(t, statuses[0], "401 Unauthorized")
	})
}

func TestWaitGoesOnTryingUntilItsTimeIsUp(t *testing.T) {
	w := newWorld(t)
	w.entry.Server, *w.user = closedPort, kubeconfig.User{Token: "a-service-account"}
	synctest.Test(t, func(t *testing.T) {
		started, tries := time.Now(), 0
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		err := signin.Wait(ctx, w.config, time.After(2*time.Minute), func(string) { tries++ })
		require.ErrorContains(t, err, "timed out after 2m0s")
		assert.Equal(t, 2*time.Minute, time.Since(started))
		// The pauses grow to between 5 and 10 seconds.
		assert.InDelta(t, 23, tries, 8)
	})
}

func TestWaitTimesOutWithTheDiagnosis(t *testing.T) {
	for want, plant := range map[string]func(w *world){
		`401 Unauthorized\nauthentication: .*\naccess-entry: .*user/ann has no access entry(?s).*new aws.eks.AccessEntry`: func(w *world) {
			w.refuse.Store(true)
			w.cluster.AccessEntries = nil
		},
		`unknown authority.*\ntls: .* CA is stale.*certificateAuthorityData`: func(w *world) { w.entry.CertificateAuthorityData = w.otherCA() },
		`exit status 1\): no credentials in \[hidden\]\ncredentials: `: func(w *world) {
			w.program("aws", fails("no credentials in $AWS_SECRET_ACCESS_KEY"))
		},
	} {
		t.Run(want[:12], func(t *testing.T) {
			w := newWorld(t)
			plant(w)
			w.aws.PutCluster(w.cluster)
			// The deadline passes once a try has failed, however long that takes.
			timeUp := make(chan time.Time)
			err := signin.Wait(t.Context(), w.config, timeUp, func(status string) {
				assert.NotContains(t, status, w.keys.SecretAccessKey)
				close(timeUp)
			})
			require.Error(t, err)
			assert.Regexp(t, `^timed out after .*`+want, problem.Text(err))
		})
	}
}

func TestWaitDoesNotWaitForAMissingProgram(t *testing.T) {
	w := newWorld(t)
	t.Setenv("PATH", t.TempDir())
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := signin.Wait(ctx, w.config, nil, func(status string) { assert.Fail(t, "waited", status); cancel() })
	require.ErrorContains(t, err, "command: aws is not on PATH")
	assert.Contains(t, problem.Hint(err), `authenticator to "eksauth"`)
}

// The messages are those of the AWS CLI, aws-iam-authenticator and eksauth.
func TestWaitWaitsOnlyForWhatTimeCanMend(t *testing.T) {
	for said, fix := range map[string]string{
		"Unable to locate credentials. You can configure credentials by running aws login": "aws configure",
		"get credentials: failed to refresh cached credentials, no EC2 IMDS role found":    "aws configure",
		"The config profile (ops) could not be found":                                      "aws configure",
		"Error when retrieving token from sso: Token has expired and refresh failed":       "eksauth login",
		"Your session has expired. Please reauthenticate using aws login":                  "aws login",

		"AccessDenied when calling the AssumeRole operation: ann is not authorized to perform: sts:AssumeRole": "",
		"eksauth: renewing the SSO login: TooManyRequestsException":                                            "",
		"failed to refresh cached credentials, refresh cached SSO token failed: dial tcp: i/o timeout":         "",
	} {
		w := newWorld(t)
		w.dropKeys()
		w.program("aws", fails(said))
		ctx, cancel := context.WithCancel(t.Context())
		err := signin.Wait(ctx, w.config, nil, func(string) { cancel() })
		cancel()
		if fix == "" {
			require.ErrorIs(t, err, context.Canceled, said)
			continue
		}
		require.ErrorContains(t, err, said)
		assert.Contains(t, problem.Hint(err), fix, said)
	}
}

func TestSignInRunsTheBlockOnceAndAsksNoServer(t *testing.T) {
	w := newWorld(t)
	*w.entry = kubeconfig.Cluster{}
	require.NoError(t, signin.Check(t.Context(), w.config))

	w.user.Exec.Args = append(w.user.Exec.Args, "--profile", "my team")
	w.program("aws", fails("Error loading SSO Token: Token for work does not exist"))
	err := signin.Check(t.Context(), w.config)
	require.ErrorContains(t, err, "Token for work does not exist")
	assert.Equal(t, "sign in again:\n"+shell.Command("eksauth", "login", "--profile", "my team").String(), problem.Hint(err))
	require.Len(t, w.runs("aws"), 2)
	assert.Contains(t, w.runs("aws")[1], `"interactive":false`)
	assert.Empty(t, w.aws.Calls(""))

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, signin.Check(ctx, w.config), context.Canceled)
}

func TestCancelStopsAWaitWithNoDiagnosis(t *testing.T) {
	w := newWorld(t)
	w.refuse.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, signin.Wait(ctx, w.config, nil, func(string) { cancel() }), context.Canceled)
	assert.Empty(t, w.aws.Calls(""))
}
