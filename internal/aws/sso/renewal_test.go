package sso_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// assertStillRenews shows that the refresh token on disk is the one that AWS expects next.
func (w *world) assertStillRenews() {
	w.t.Helper()
	w.answerWith(w.Server)
	time.Sleep(2 * time.Hour)
	assert.NoError(w.t, w.use(w.token()))
}

func TestTheStandInTakesARefreshTokenOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.store(-time.Hour, nil)
		spent := w.stored()["refreshToken"]
		w.token()
		w.change(map[string]any{"refreshToken": spent, "expiresAt": "1999-01-01T00:00:00Z"})
		_, err := w.portal.Token(t.Context())
		w.assertEnded(err)
	})
}

func TestARenewalThatWasSentFinishes(t *testing.T) {
	for _, left := range []time.Duration{-time.Hour, 10 * time.Minute} {
		for _, delay := range []time.Duration{6500 * time.Millisecond, 25 * time.Second} {
			for _, interrupted := range []bool{false, true} {
				t.Run(fmt.Sprintf("left=%s delay=%s interrupted=%t", left, delay, interrupted), func(t *testing.T) {
					inBubble(t, func(t *testing.T, w *world) {
						old := w.store(left, nil)
						ctx, cancel := context.WithCancel(t.Context())
						defer cancel()
						w.answerWith(w.AnswerAfter(delay, map[bool]func(){true: cancel}[interrupted]))
						token, err := w.portal.Token(ctx)
						require.NoError(t, err)
						assert.NotEqual(t, old, token)
						assert.Equal(t, 1, w.Count("CreateToken"))
						w.assertStillRenews()
					})
				})
			}
		}
	}
}

func TestARenewalThatIsNotYetSentStopsAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.store(-time.Hour, nil)
		w.connect(0, func(transport *http.Transport) {
			transport.DialContext = func(context.Context, string, string) (net.Conn, error) {
				<-t.Context().Done()
				return nil, net.ErrClosed
			}
		})
		ctx, cancel := context.WithCancel(t.Context())
		start := time.Now()
		time.AfterFunc(time.Second, cancel)
		_, err := w.portal.Token(ctx)
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestARenewalWithNoAnswerHasAnEnd(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.answerWith(w.AnswerAfter(time.Hour, nil))
		w.store(-time.Hour, nil)
		start := time.Now()
		_, err := w.portal.Token(t.Context())
		w.assertNotEnded(err)
		assert.ErrorContains(t, err, "no answer in time")
		assert.Less(t, time.Since(start), time.Minute)

		assert.Equal(t, w.store(10*time.Minute, nil), w.token())
	})
}

func TestAFailedEarlyRenewalLeavesTheValidTokenAndRests(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		for _, fault := range []awstest.Fault{awstest.Throttle, awstest.ServerError, awstest.Empty} {
			old := w.store(10*time.Minute, nil)
			w.Inject("CreateToken", fault, awstest.Always)
			assert.Equal(t, old, w.token())
			w.ClearFaults()
			assert.Equal(t, old, w.token(), "AWS is left alone for a while")
			time.Sleep(2 * time.Minute)
			assert.NotEqual(t, old, w.token())
		}
	})
}

func TestARefusalIsAskedForOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		old := w.store(10*time.Minute, map[string]any{"refreshToken": "revoked"})
		for range 20 {
			assert.Equal(t, old, w.token())
		}
		time.Sleep(time.Hour)
		for range 20 {
			_, err := w.portal.Token(t.Context())
			w.assertEnded(err)
		}
		assert.Equal(t, 1, w.Count("CreateToken"))

		w.store(-time.Hour, nil)
		assert.NoError(t, w.use(w.token()), "a new login is asked for afresh")
	})
}

func refuseOIDC(code, description string) http.HandlerFunc {
	return func(out http.ResponseWriter, _ *http.Request) {
		out.Header().Set("X-Amzn-Errortype", code)
		out.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprintf(out, `{"error": "refused", "error_description": "%s"}`, description)
	}
}

func TestAWSsDescriptionIsShownAsPlainText(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.store(-time.Hour, nil)
		w.answerWith(refuseOIDC("InvalidGrantException", fmt.Sprintf(`Session ended\n\u001b[2Jby policy: %s`, w.stored()["refreshToken"])))
		_, err := w.portal.Token(t.Context())
		w.assertEnded(err)
		assert.ErrorContains(t, err, `(InvalidGrantException: Session ended\n\x1b[2Jby policy: [secret])`)

		w.answerWith(refuseOIDC("InvalidRequestException", "Invalid start url provided"))
		assert.ErrorContains(t, w.portal.Login(t.Context(), true, nil), "InvalidRequestException: Invalid start url provided")
	})
}

func TestSlowDownIsThrottling(t *testing.T) {
	inBubble(t, func(t *testing.T, w *world) {
		w.store(-time.Hour, nil)
		w.answerWith(refuseOIDC("SlowDownException", "Too many requests"))
		_, err := w.portal.Token(t.Context())
		w.assertNotEnded(err)
		assert.Equal(t, problem.AWSUnavailable, problem.CauseOf(err))

		time.AfterFunc(300*time.Millisecond, func() { w.answerWith(w.Server) })
		assert.NoError(t, w.use(w.token()))
	})
}

func TestWhenAnotherProgramHasJustRenewed(t *testing.T) {
	for name, test := range map[string]func(t *testing.T, w *world){
		"and stores its login after AWS has refused ours": func(t *testing.T, w *world) {
			w.store(-time.Hour, map[string]any{"refreshToken": "spent"})
			theirs := make(chan string, 1)
			time.AfterFunc(525*time.Millisecond, func() { theirs <- w.store(time.Hour, nil) })
			token := w.token()
			assert.Equal(t, <-theirs, token)
		},
		"and stores it before": func(t *testing.T, w *world) {
			w.store(-time.Hour, map[string]any{"refreshToken": "spent"})
			config, theirs := w.portal.Config, ""
			w.portal.Config = func(ctx context.Context) (aws.Config, error) {
				theirs = w.store(time.Hour, nil)
				return config(ctx)
			}
			token := w.token()
			assert.Equal(t, theirs, token)
		},
		"and has emptied the file to write it": func(t *testing.T, w *world) {
			w.store(time.Hour, nil)
			require.NoError(t, os.Truncate(w.path, 0))
			theirs := make(chan string, 1)
			time.AfterFunc(125*time.Millisecond, func() { theirs <- w.store(time.Hour, nil) })
			token := w.token()
			assert.Equal(t, <-theirs, token)
		},
		"so that the portal refuses the token that we read": func(t *testing.T, w *world) {
			old := w.store(time.Hour, nil)
			w.EndSSOLogins()
			w.store(time.Hour, nil)
			assert.NoError(t, w.use(old))
		},
	} {
		t.Run(name, func(t *testing.T) { inBubble(t, test) })
	}
}
