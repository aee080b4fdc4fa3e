package awscall_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sso"
	"github.com/stretchr/testify/assert"
	"golang.org/x/time/rate"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// These tests drive a real SDK client over a network in memory, so that time is synctest's.

// network gives the HTTP status for a call, or 0 to leave it unanswered.
type network func(awscall.Destination) int

func (n network) Do(request *http.Request) (*http.Response, error) {
	query := request.URL.Query()
	status := n(awscall.Destination{Endpoint: query.Get("next_token"), Account: query.Get("account_id")})
	if status == 0 {
		<-request.Context().Done()
		return nil, request.Context().Err()
	}
	time.Sleep(20 * time.Millisecond)
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

// callEach returns the errors of the calls that failed, and the time that all took.
func (n network) callEach(t *testing.T, attempts int, calls []awscall.Destination) (map[awscall.Destination][]error, time.Duration) {
	config := aws.Config{Region: "us-east-1", HTTPClient: n}
	awscall.Configure(&config, attempts)
	client, start := sso.NewFromConfig(config), time.Now()
	errs := awscall.Each(t.Context(), calls, func(to awscall.Destination) awscall.Destination { return to },
		func(ctx context.Context, to awscall.Destination) error {
			_, err := client.ListAccountRoles(ctx, &sso.ListAccountRolesInput{AccessToken: new("t"), AccountId: &to.Account, NextToken: &to.Endpoint})
			return awscall.Explain(err, "listing", "")
		}, func(int, int) {})
	failures := map[awscall.Destination][]error{}
	for i, err := range errs {
		if err != nil {
			failures[calls[i]] = append(failures[calls[i]], err)
		}
	}
	return failures, time.Since(start)
}

func calls(endpoint string, accounts, each int) (all []awscall.Destination) {
	for i := range accounts * each {
		all = append(all, awscall.Destination{Endpoint: endpoint, Account: fmt.Sprint("account ", i/each)})
	}
	return all
}

func TestAThrottledRunIsCompleteAndNearTheRate(t *testing.T) {
	for _, c := range []struct{ perSecond, burst, attempts int }{{20, 20, 0}, {20, 2, 0}, {20, 20, 1}, {8, 8, 0}, {100, 100, 0}, {2, 2, 0}} {
		synctest.Test(t, func(t *testing.T) {
			limiter := rate.NewLimiter(rate.Limit(c.perSecond), c.burst)
			var throttled atomic.Int64
			failures, took := network(func(awscall.Destination) int {
				if limiter.Allow() {
					return http.StatusOK
				}
				throttled.Add(1)
				return http.StatusTooManyRequests
			}).callEach(t, c.attempts, calls("the portal", 300, 3))
			assert.Empty(t, failures, c)
			assert.Less(t, took.Seconds(), 1.15*900/float64(c.perSecond), c)
			if c.perSecond > 5 {
				assert.Less(t, throttled.Load(), int64(200), c)
			}
		})
	}
}

func TestASilentEndpointCostsOneDeadlineAndNoOtherCall(t *testing.T) {
	for _, status := range []int{0, http.StatusServiceUnavailable, http.StatusTooManyRequests} {
		synctest.Test(t, func(t *testing.T) {
			failures, took := network(func(to awscall.Destination) int {
				if to.Endpoint == "the east" {
					return status
				}
				return http.StatusOK
			}).callEach(t, 0, append(calls("the east", 100, 2), calls("the west", 100, 2)...))
			assert.Len(t, failures, 100)
			for to, errs := range failures {
				assert.Equal(t, "the east", to.Endpoint)
				assert.Equal(t, problem.AWSUnavailable, problem.CauseOf(errs[0]))
				assert.ErrorContains(t, errs[1], "gave up on the east, which stopped answering")
			}
			assert.Less(t, took, awscall.Deadline+10*time.Second)
		})
	}
}

func TestSilentAccountsCostNoOtherAccount(t *testing.T) {
	for _, c := range []struct{ silent, accounts, each int }{{1, 10, 65}, {3, 4, 65}, {16, 100, 1}} {
		synctest.Test(t, func(t *testing.T) {
			failures, took := network(func(to awscall.Destination) int {
				var account int
				if _, _ = fmt.Sscanf(to.Account, "account %d", &account); account < c.silent {
					return 0
				}
				return http.StatusOK
			}).callEach(t, 0, calls("EKS", c.accounts, c.each))
			assert.Len(t, failures, c.silent, c)
			assert.Less(t, took, 2*awscall.Deadline+5*time.Second, c)
			if c.each > 1 {
				assert.ErrorContains(t, failures[calls("EKS", 1, 1)[0]][0], "gave up on account 0 at EKS")
			}
		})
	}
}

func TestTimeSpentOutsideAWSIsNoSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		errs := awscall.Each(t.Context(), calls("STS", 20, 2), func(to awscall.Destination) awscall.Destination { return to },
			func(ctx context.Context, _ awscall.Destination) error {
				time.Sleep(100 * time.Second) // A person is looking for their phone.
				return ctx.Err()
			}, func(int, int) {})
		assert.Equal(t, make([]error, 40), errs)
	})
}
