package doctor_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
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
		warning, err := signin.WaitForMove(t.Context(), w.config, time.After(time.Hour), func(status string) {
			statuses = append(statuses, status)
			w.refuse.Store(len(statuses) < 8)
		})
		require.NoError(t, err)
		assert.Empty(t, warning)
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
		_, err := signin.WaitUntilReady(ctx, w.config, time.After(2*time.Minute), func(string) { tries++ })
		require.ErrorContains(t, err, "timed out after 2m0s")
		assert.Equal(t, 2*time.Minute, time.Since(started))
		// The pauses grow to between 5 and 10 seconds.
		assert.InDelta(t, 23, tries, 8)
	})
}

func TestWaitTimesOutWithTheDiagnosis(t *testing.T) {
	for want, plant := range map[string]func(w *world){
		`401 Unauthorized\ncredentials: \S+user/ann signs.*\nauthentication: .*\naccess-entry: .*user/ann has no access entry\nregion: ` +
			`[^;]*; create the aws.eks.AccessEntry(?s).*new aws.eks.AccessEntry.*--region`: func(w *world) {
			w.refuse.Store(true)
			w.cluster.AccessEntries = nil
			w.user.Exec.Args = w.user.Exec.Args[2:] // The lack of a region is a warning of an earlier check.
		},
		`Unauthorized\ncredentials: \S+user/bob signs.*\nauthentication: .*; give \S+user/bob an aws.eks.AccessEntry`: func(w *world) {
			w.refuse.Store(true)
			w.signAs(w.aws.AddUser(awstest.User{Name: "bob", Allow: []string{}}))
		},
		`unknown authority.*\ncredentials: .*\ntls: .* CA is stale.*certificateAuthorityData`: func(w *world) { w.entry.CertificateAuthorityData = w.otherCA() },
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
			_, err := signin.WaitUntilReady(t.Context(), w.config, timeUp, func(status string) {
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
	_, err := signin.WaitUntilReady(ctx, w.config, nil, func(status string) { assert.Fail(t, "waited", status); cancel() })
	require.ErrorContains(t, err, "command: aws is not on PATH")
	assert.Contains(t, problem.Hint(err), `authenticator to "eksauth"`)
}

// The messages are those of the AWS CLI and aws-iam-authenticator.
func TestWaitWaitsOnlyForWhatTimeCanMend(t *testing.T) {
	for said, fix := range map[string]string{
		"Unable to locate credentials. You can configure credentials by running aws login": "aws configure",
		"get credentials: failed to refresh cached credentials, no EC2 IMDS role found":    "aws configure",
		"The config profile (ops) could not be found":                                      "aws configure",
		"Error when retrieving token from sso: Token has expired and refresh failed":       "eksauth login",
		"Your session has expired. Please reauthenticate using aws login":                  "aws login",

		"AccessDenied when calling the AssumeRole operation: ann is not authorized to perform: sts:AssumeRole": "",
		"An error occurred (TooManyRequestsException) when calling the CreateToken operation":                  "",
		"failed to refresh cached credentials, refresh cached SSO token failed: dial tcp: i/o timeout":         "",
	} {
		w := newWorld(t)
		w.dropKeys()
		w.program("aws", fails(said))
		ctx, cancel := context.WithCancel(t.Context())
		_, err := signin.WaitUntilReady(ctx, w.config, nil, func(string) { cancel() })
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
	require.NoError(t, signin.Verify(t.Context(), w.config))

	w.user.Exec.Args = append(w.user.Exec.Args, "--profile", "my team")
	w.program("aws", fails("Error loading SSO Token: Token for work does not exist"))
	err := signin.Verify(t.Context(), w.config)
	require.ErrorContains(t, err, "Token for work does not exist")
	assert.Equal(t, "sign in again:\n"+shell.Command("eksauth", "login", "--profile", "my team").String(), problem.Hint(err))
	require.Len(t, w.runs("aws"), 2)
	assert.Contains(t, w.runs("aws")[1], `"interactive":false`)
	assert.Len(t, w.aws.Calls(""), 1, "only STS is asked, and only about a token")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, signin.Verify(ctx, w.config), context.Canceled)
}

func TestCancelStopsAWaitWithNoDiagnosis(t *testing.T) {
	w := newWorld(t)
	w.refuse.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := signin.WaitUntilReady(ctx, w.config, nil, func(string) { cancel() })
	require.ErrorIs(t, err, context.Canceled)
	assert.Empty(t, w.aws.Calls(""))
}

func TestAMoveFailsIfTheClusterNeverStopsRefusing(t *testing.T) {
	w := newWorld(t)
	w.refuse.Store(true)
	timeUp, tries := make(chan time.Time), 0
	_, err := signin.WaitForMove(t.Context(), w.config, timeUp, func(string) {
		if tries++; tries == 2 {
			close(timeUp)
		}
	})
	require.ErrorContains(t, err, "timed out")
	assert.ErrorContains(t, err, w.keys.ARN+" signs")
}

func TestAMoveGoesOnWithNoClusterOrNoToken(t *testing.T) {
	for want, plant := range map[string]func(w *world){
		"reach the new cluster, .*refused":           func(w *world) { w.entry.Server = closedPort },
		"reach the new cluster, .*unknown authority": func(w *world) { w.entry.CertificateAuthorityData = w.otherCA() },
		"reach the new cluster, .*gave no answer": func(w *world) {
			silent, err := net.Listen("tcp", "127.0.0.1:0")
			require.NoError(w.t, err)
			w.t.Cleanup(func() { _ = silent.Close() })
			w.entry.Server = "https://" + silent.Addr().String()
		},
		"reach the new cluster, .*404 Not Found": func(w *world) {
			gateway := httptest.NewTLSServer(http.NotFoundHandler())
			w.t.Cleanup(gateway.Close)
			w.entry.Server = gateway.URL
		},
		"get a token .*AccessDenied": func(w *world) { w.program("aws", fails("AccessDenied when calling the AssumeRole operation")) },
		"get a token .*not found":    func(w *world) { w.t.Setenv("PATH", w.t.TempDir()) },
	} {
		w := newWorld(t)
		plant(w)
		ctx, cancel := context.WithCancel(t.Context())
		warning, err := signin.WaitForMove(ctx, w.config, nil, func(string) { cancel() })
		cancel()
		require.NoError(t, err, want)
		assert.Regexp(t, "^this machine cannot "+want, warning)
	}
}

func TestAMoveOutlastsOneMissOnceTheClusterHasRefused(t *testing.T) {
	w := newWorld(t)
	w.refuse.Store(true)
	tries := 0
	warning, err := signin.WaitForMove(t.Context(), w.config, nil, func(string) {
		if tries++; tries == 1 {
			w.program("aws", fails("Throttling"))
			return
		}
		w.refuse.Store(false)
		w.program("aws", w.printToken("orchid"))
	})
	require.NoError(t, err)
	assert.Empty(t, warning)
	assert.Equal(t, 2, tries)
}

func TestAnIdentityThatMayDoNothingGetsAMinute(t *testing.T) {
	w := newWorld(t)
	w.mayIn.Store(new("unknown"))
	w.dropKeys() // A connection to EKS would outlive the test's clock.
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		warning, err := signin.WaitUntilReady(t.Context(), w.config, nil, func(string) {})
		require.NoError(t, err)
		assert.Equal(t, time.Minute, time.Since(started))
		assert.Regexp(t, `accepts ann, but after 1m0s it has no permission .*\(default, ops\)`, warning)
	})
}

func TestAnAccessPolicyForSomeNamespacesHoldsNobodyUp(t *testing.T) {
	w := newWorld(t)
	w.mayIn.Store(new("shop"))
	w.cluster.AccessEntries[0].Policies[0].Namespaces = []string{"dev-*", "shop"}
	w.aws.PutCluster(w.cluster)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	warning, err := signin.WaitUntilReady(ctx, w.config, nil, func(string) { cancel() })
	require.NoError(t, err)
	assert.Empty(t, warning)
}

func TestSignInPassesOnlyWhatSTSAccepts(t *testing.T) {
	for want, plant := range map[string]func(w *world){
		`STS refuses the token \(InvalidClientTokenId\): .*keys in the environment are revoked.*; set valid keys`: func(w *world) {
			w.aws.Revoke(w.keys.AccessKeyID)
		},
		`STS could not be asked .*; let this machine reach STS`: func(w *world) {
			w.aws.Inject("GetCallerIdentity", awstest.Foreign, awstest.Always)
		},
		`gave no EKS token`: func(w *world) { w.program("aws", printCredential(authenticator.ExecV1Beta1, "a-service-account")) },
		"":                  func(w *world) { w.aws.Inject("GetCallerIdentity", awstest.Throttle, 1) },
	} {
		w := newWorld(t)
		*w.entry = kubeconfig.Cluster{}
		plant(w)
		err := signin.Verify(t.Context(), w.config)
		if want == "" {
			require.NoError(t, err)
			continue
		}
		require.Error(t, err, want)
		assert.Regexp(t, want, problem.Text(err))
	}
}
