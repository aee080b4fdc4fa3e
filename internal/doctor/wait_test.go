//go:build unix

package doctor_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

func TestWaitEndsOnceTheServerAccepts(t *testing.T) {
	w := newWorld(t)
	w.refuse.Store(true)
	var statuses []string
	require.NoError(t, doctor.Wait(t.Context(), w.config, nil, func(status string) {
		statuses = append(statuses, status)
		w.refuse.Store(len(statuses) < 2)
	}))
	require.Len(t, statuses, 2)
	assert.Contains(t, statuses[0], "401 Unauthorized")
}

func TestWaitTimesOutWithTheDiagnosis(t *testing.T) {
	for want, plant := range map[string]func(w *world){
		`401 Unauthorized\nauthentication: .*\naccess-entry: .*user/ann has no access entry(?s).*new aws.eks.AccessEntry`: func(w *world) {
			w.refuse.Store(true)
			w.cluster.AccessEntries = nil
		},
		`unknown authority.*\ntls: .* CA is stale.*certificateAuthorityData`: func(w *world) { w.entry.CertificateAuthorityData = w.otherCA() },
		`exit status 1\): no credentials in \[hidden\]\ncredentials: `: func(w *world) {
			w.program("aws", `echo "no credentials in $AWS_SECRET_ACCESS_KEY" >&2; exit 1`)
		},
	} {
		t.Run(want[:12], func(t *testing.T) {
			w := newWorld(t)
			plant(w)
			w.aws.PutCluster(w.cluster)
			// The deadline passes once a try has failed, however long that takes.
			timeUp := make(chan time.Time)
			err := doctor.Wait(t.Context(), w.config, timeUp, func(status string) {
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
	err := doctor.Wait(ctx, w.config, nil, func(status string) { assert.Fail(t, "waited", status); cancel() })
	require.ErrorContains(t, err, "command: aws is not on PATH")
	assert.Contains(t, problem.Hint(err), `authenticator to "eksauth"`)
}

func TestCancelStopsAWaitWithNoDiagnosis(t *testing.T) {
	w := newWorld(t)
	w.refuse.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.ErrorIs(t, doctor.Wait(ctx, w.config, nil, func(string) { cancel() }), context.Canceled)
	assert.Empty(t, w.aws.Calls(""))
}
