package ekstoken_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/ekstoken"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// asAlice starts a stand-in, and puts the keys of its user alice in an otherwise empty environment.
func asAlice(t *testing.T) *awstest.Server {
	aws := awstest.New(t)
	aws.Isolate(t)
	awstest.Setenv(t, aws.AddUser(awstest.User{Name: "alice"}).Env()...)
	return aws
}

func newSource(t *testing.T, role string) *ekstoken.Source {
	source, err := ekstoken.NewSource(ekstoken.Options{ClusterName: "arn:aws:eks:eu-west-1:111122223333:cluster/orchid", RoleARN: role})
	require.NoError(t, err)
	return source
}

func TestBadOptionsAreAllNamedAsTheFieldsAre(t *testing.T) {
	_, err := ekstoken.NewSource(ekstoken.Options{Region: "Ireland", RoleARN: "deployer", ExternalID: "x"})
	for _, field := range []string{"ClusterName", "Region", "RoleARN", "ExternalID"} {
		assert.ErrorContains(t, err, "ekstoken: "+field+" ")
	}
}

func TestATokenIsKeptUntilItExpires(t *testing.T) {
	asAlice(t)
	synctest.Test(t, func(t *testing.T) {
		source := newSource(t, "")
		tokenAfter := func(wait time.Duration) ekstoken.Token {
			time.Sleep(wait)
			token, err := source.Token(t.Context())
			require.NoError(t, err)
			return token
		}
		first := tokenAfter(0)
		assert.Equal(t, 14*time.Minute, time.Until(first.Expires))
		assert.Equal(t, first, tokenAfter(13*time.Minute))
		second := tokenAfter(time.Minute)
		assert.NotEqual(t, first.Value, second.Value)
		assert.Equal(t, 14*time.Minute, time.Until(second.Expires))
	})
}

func TestManyCallersShareOneRenewal(t *testing.T) {
	aws := asAlice(t)
	source := newSource(t, aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")}))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := source.Token(cancelled)
	require.ErrorIs(t, err, context.Canceled)

	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			token, err := source.Token(t.Context())
			assert.NoError(t, err)
			who, err := aws.WhoSigned(token.Value, "orchid")
			assert.NoError(t, err)
			assert.Contains(t, who, "assumed-role/deployer/EKSGetTokenAuth")
		})
	}
	callers.Wait()
	assert.Equal(t, 1, aws.Count("AssumeRole"))
}

func get(t *testing.T, client *http.Client, url string) string {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	assert.Empty(t, request.Header, "the caller's request is not changed")
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return string(body)
}

func TestWrapSignsAgainAfterARefusalAndKeepsTheTokenFromOtherServers(t *testing.T) {
	aws := asAlice(t)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "other got: "+r.Header.Get("Authorization"))
	}))
	defer other.Close()
	routes := http.NewServeMux()
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusFound))
	routes.Handle("/moved", http.RedirectHandler("/", http.StatusFound))
	routes.HandleFunc("/refuse", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		who, _ := aws.WhoSigned(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "orchid")
		_, _ = io.WriteString(w, who)
	})
	cluster := httptest.NewServer(routes)
	defer cluster.Close()
	client := &http.Client{Transport: newSource(t, "").Wrap(nil)}

	assert.Contains(t, get(t, client, cluster.URL+"/moved"), "user/alice")
	assert.Equal(t, "other got: ", get(t, client, cluster.URL+"/away"))
	awstest.Setenv(t, aws.AddUser(awstest.User{Name: "bob"}).Env()...)
	assert.Contains(t, get(t, client, cluster.URL), "user/alice")
	get(t, client, cluster.URL+"/refuse")
	assert.Contains(t, get(t, client, cluster.URL), "user/bob")
}

func TestAFailureHoldsItsFix(t *testing.T) {
	asAlice(t)
	source, err := ekstoken.NewSource(ekstoken.Options{ClusterName: "orchid", Region: "eu-west-1", Profile: "typo"})
	require.NoError(t, err)
	_, err = source.Token(t.Context())
	require.ErrorContains(t, err, `no AWS profile "typo"`)
	assert.ErrorContains(t, err, "[profile typo]")
}
