package eksapi_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/test/bufconn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/eksapi"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

const orchid = `{"cluster": {"name": "orchid", "arn": "arn:aws:eks:eu-west-1:111122223333:cluster/orchid",
	"endpoint": "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", "certificateAuthority": {"data": "Q0E="},
	"status": "ACTIVE", "version": "1.34", "id": "ignored", "accessConfig": {"authenticationMode": "API"},
	"identity": {"oidc": {"issuer": "https://oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C"}},
	"resourcesVpcConfig": {"endpointPrivateAccess": true, "endpointPublicAccess": false}}}`

// scripted returns a client whose server gives the replies in turn, then repeats the last.
func scripted(t *testing.T, replies ...http.HandlerFunc) (*eksapi.EKS, *atomic.Int32) {
	t.Helper()
	return limited(t, 0, replies...)
}

// limited is scripted with the user's limit on attempts. Its connections are in memory, so it works under synctest.
func limited(t *testing.T, attempts int, replies ...http.HandlerFunc) (*eksapi.EKS, *atomic.Int32) {
	t.Helper()
	var calls atomic.Int32
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		replies[min(int(calls.Add(1)), len(replies))-1](w, r)
	})}
	listener := bufconn.Listen(1 << 16)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	config := aws.Config{
		Region:       "eu-west-1",
		BaseEndpoint: new("http://127.0.0.1"),
		Credentials:  credentials.NewStaticCredentialsProvider("AKIDEXAMPLE", "secret", ""),
		HTTPClient: awscall.HTTPClient(func(transport *http.Transport) {
			transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return listener.DialContext(ctx) }
		}),
	}
	awscall.Configure(&config, attempts)
	return eksapi.NewEKS(config), &calls
}

func reply(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func refuse(status int, code, message string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("X-Amzn-Errortype", code)
		w.WriteHeader(status)
		_, _ = fmt.Fprintf(w, `{"message": %q}`, message)
	}
}

func page(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>hunter2</html>", status) }
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func TestDescribe(t *testing.T) {
	client, _ := scripted(t, reply(orchid))
	info, err := client.Describe(t.Context(), "orchid")
	require.NoError(t, err)
	assert.Equal(t, eksapi.Info{
		Name: "orchid", ARN: "arn:aws:eks:eu-west-1:111122223333:cluster/orchid",
		Endpoint: "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", CertificateAuthorityData: "Q0E=",
		Status: "ACTIVE", Version: "1.34", AuthenticationMode: eksapi.ModeAPI, PrivateOnly: true,
		OIDCIssuer: "https://oidc.eks.eu-west-1.amazonaws.com/id/0A1B2C",
	}, info)
	assert.NoError(t, info.Reachable())
}

func TestDualStackIssuer(t *testing.T) {
	for issuer, want := range map[string]string{
		"https://oidc.eks.us-gov-west-1.amazonaws.com/id/0A": "https://oidc-eks.us-gov-west-1.api.aws/id/0A",
		"https://oidc.eks.cn-north-1.amazonaws.com.cn/id/0A": "https://oidc-eks.cn-north-1.api.amazonwebservices.com.cn/id/0A",
		"https://oidc-eks.eu-west-1.api.aws/id/0A":           "https://oidc-eks.eu-west-1.api.aws/id/0A",
		"https://oidc.eks.us-iso-east-1.c2s.ic.gov/id/0A":    "",
		"": "",
	} {
		assert.Equal(t, want, eksapi.Info{OIDCIssuer: issuer}.DualStackIssuer())
	}
}

func TestOnlyLocalOutpostsClustersSignTheirID(t *testing.T) {
	for config, want := range map[string]string{`{}`: "4f2a", `{"etcdInstanceType": "m5.large"}`: "", `null`: ""} {
		client, _ := scripted(t, reply(`{"cluster": {"id": "4f2a", "outpostConfig": `+config+`}}`))
		info, err := client.Describe(t.Context(), "orchid")
		require.NoError(t, err)
		assert.Equal(t, want, info.OutpostClusterID, config)
	}
}

func TestClustersWithNoEndpointSayWhy(t *testing.T) {
	for fields, want := range map[string]string{
		`"status": "CREATING"`: "no endpoint yet: its status is CREATING",
		`"status": "FAILED"`:   "no endpoint: its status is FAILED",
		`"status": "ACTIVE", "connectorConfig": {"activationCode": "hunter2"}`: "EKS Connector",
	} {
		client, _ := scripted(t, reply(`{"cluster": {"name": "orchid", `+fields+`}}`))
		info, err := client.Describe(t.Context(), "orchid")
		require.NoError(t, err)
		require.ErrorContains(t, info.Reachable(), want)
		assert.NotContains(t, fmt.Sprintf("%+v", info), "hunter2")
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	for name, fault := range map[string]http.HandlerFunc{
		"throttled":      refuse(400, "ThrottlingException", "slow down"),
		"429":            refuse(429, "TooManyRequestsException", "slow down"),
		"500":            refuse(500, "ServerException", "oops"),
		"a gateway page": page(502),
		"half a reply":   reply(orchid[:120]),
		"a cut body": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Length", "9999")
			reply(orchid[:120])(w, r)
		},
		"a dropped connection": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"a hang":               hang,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, calls := scripted(t, fault, reply(orchid))
				info, err := client.Describe(t.Context(), "orchid")
				require.NoError(t, err)
				assert.Equal(t, "1.34", info.Version)
				assert.GreaterOrEqual(t, calls.Load(), int32(2))
			})
		})
	}
}

func TestLastingFaultsEndAtTheDeadline(t *testing.T) {
	for want, fault := range map[string]http.HandlerFunc{
		"ThrottlingException: slow down": refuse(429, "ThrottlingException", "slow down"),
		"no answer in time":              hang,
		"HTTP 502 Bad Gateway":           page(502),
		"HTTP 403 Forbidden":             page(403),
		"HTTP 101 Switching Protocols": func(w http.ResponseWriter, _ *http.Request) {
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: x\r\nConnection: Upgrade\r\n\r\n")
			_, _ = io.Copy(io.Discard, conn)
		},
		"the answer is empty":          reply(""),
		"cut short or is not from AWS": reply(`{"cluster": {"connectorConfig": ["hunter2"]}}`),
	} {
		t.Run(want, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, _ := scripted(t, fault)
				start := time.Now()
				_, err := client.Describe(t.Context(), "orchid")
				assert.LessOrEqual(t, time.Since(start), 20*time.Second, "by the bubble's clock")
				require.ErrorContains(t, err, want)
				assert.NotContains(t, problem.Text(err), "hunter2")
				assert.NotEmpty(t, problem.Hint(err))
				assert.Equal(t, problem.AWSUnavailable, problem.CauseOf(err))
			})
		})
	}
}

func TestRefusalsAreRecognisedAndNotRetried(t *testing.T) {
	for _, c := range []struct {
		fault http.HandlerFunc
		is    error
		cause problem.Cause
		text  string
	}{
		{refuse(404, "ResourceNotFoundException", "none"), eksapi.ErrNotFound, "", `cluster "orchid" was not found in eu-west-1`},
		{refuse(403, "AccessDeniedException", "User: ann is not authorized"), eksapi.ErrDenied, "", "allow eks:DescribeCluster"},
		{refuse(403, "InvalidSignatureException", "x-amz-security-token:hunter2"), nil, problem.BadCredentials, "sign in again"},
	} {
		client, calls := scripted(t, c.fault)
		_, err := client.Describe(t.Context(), "orchid")
		require.Error(t, err)
		if c.is != nil {
			require.ErrorIs(t, err, c.is)
		}
		assert.Equal(t, c.cause, problem.CauseOf(err))
		assert.Contains(t, problem.Text(err), c.text)
		assert.NotContains(t, problem.Text(err), "hunter2")
		assert.Equal(t, int32(1), calls.Load())
	}
}

func TestCancelStopsACall(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, calls := scripted(t, func(w http.ResponseWriter, r *http.Request) { cancel(); hang(w, r) })
	_, err := client.Describe(ctx, "orchid")
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, int32(1), calls.Load())
}

func TestListReadsEveryPageOnce(t *testing.T) {
	second := func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "p2", r.URL.Query().Get("nextToken"))
		reply(`{"clusters": ["c"]}`)(w, r)
	}
	client, _ := scripted(t, reply(`{"clusters": ["a", "b"], "nextToken": "p2"}`), refuse(500, "ServerException", ""), second)
	names, err := client.List(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"a", "b", "c"}, names)

	client, _ = scripted(t, reply(`{"clusters": ["a"], "nextToken": "again"}`))
	_, err = client.List(t.Context())
	assert.ErrorContains(t, err, "the same page twice")

	client, _ = scripted(t, func(w http.ResponseWriter, r *http.Request) {
		reply(`{"clusters": [], "nextToken": "`+rand.Text()+`"}`)(w, r)
	})
	_, err = client.List(t.Context())
	assert.ErrorContains(t, err, "had no end")
}

func TestAnAnswerWithNoListIsNotAnEmptyList(t *testing.T) {
	for body, want := range map[string]error{
		``: awscall.ErrEmptyAnswer, `{"message": "blocked"}`: awscall.ErrEmptyAnswer, `{"clusters": null}`: awscall.ErrEmptyAnswer, `{"clusters": []}`: nil,
	} {
		client, _ := scripted(t, reply(body))
		_, err := client.List(t.Context())
		assert.ErrorIs(t, err, want, body)
	}
}

func TestTheUsersLimitOnAttemptsHolds(t *testing.T) {
	for _, attempts := range []int{1, 3} {
		client, calls := limited(t, attempts, refuse(429, "ThrottlingException", "slow down"))
		_, err := client.Describe(t.Context(), "orchid")
		assert.Contains(t, problem.Text(err), "slow down (HTTP 429); AWS is busy")
		assert.EqualValues(t, attempts, calls.Load())
	}
}

func TestAClockErrorGivesTheGap(t *testing.T) {
	client, _ := limited(t, 1, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Date", time.Now().Add(150*time.Minute+30*time.Second).UTC().Format(http.TimeFormat))
		refuse(403, "InvalidSignatureException", "Signature expired")(w, r)
	})
	_, err := client.Describe(t.Context(), "orchid")
	assert.Regexp(t, `clock is 2h30m\d+s behind AWS's; correct this machine's clock`, problem.Text(err))
	assert.Equal(t, problem.ClockWrong, problem.CauseOf(err))
}
