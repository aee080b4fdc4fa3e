package rig

import (
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	authentication "k8s.io/api/authentication/v1"
	"sigs.k8s.io/aws-iam-authenticator/pkg/token"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// verifierTransport stands in for http.DefaultTransport, the only one that the verifier will use.
type verifierTransport struct {
	others http.RoundTripper
	// turn is held for each verification, so that standIn is the one that it means.
	turn    sync.Mutex
	standIn http.RoundTripper
}

var verifierRoute = &verifierTransport{others: http.DefaultTransport}

func init() {
	http.DefaultTransport = verifierRoute
}

func (t *verifierTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Header.Get("x-k8s-aws-id") != "" {
		return t.standIn.RoundTrip(request)
	}
	return t.others.RoundTrip(request)
}

// Verify gives a token to aws-iam-authenticator's own verifier, set up for a cluster in a region.
func (a *AWS) Verify(clusterName, region, bearer string) (*token.Identity, error) {
	verifierRoute.turn.Lock()
	defer verifierRoute.turn.Unlock()
	verifierRoute.standIn = a.Transport()
	return token.NewVerifier(clusterName, awstest.Partition(region), region).Verify(bearer)
}

// Access decides who may sign in to a cluster, as its access entries would. It serves the API
// server's token webhook.
type Access struct {
	aws         *AWS
	clusterName string

	mu sync.Mutex
	// rules maps a user's or role's ARN to what it signs in as, or to nil if it is refused.
	rules             map[string]*authentication.UserInfo
	accepted, refused []string
}

// Allow lets a user or role in, under a Kubernetes name and groups. Without a rule, every valid
// token is an administrator's, named by its caller's ARN. A role's ARN is given without its path.
func (a *Access) Allow(principalARN, username string, groups ...string) {
	a.setRule(principalARN, &authentication.UserInfo{Username: username, Groups: groups})
}

// Refuse keeps a user or role out, as if it had no access entry.
func (a *Access) Refuse(principalARN string) {
	a.setRule(principalARN, nil)
}

func (a *Access) setRule(principalARN string, user *authentication.UserInfo) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rules[principalARN] = user
}

// Accepted returns the user or role of each request that was let in so far.
func (a *Access) Accepted() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.accepted)
}

// Refused returns the user or role of each valid token that was kept out so far.
func (a *Access) Refused() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.refused)
}

func (a *Access) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review authentication.TokenReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if identity, err := a.aws.Verify(a.clusterName, awstest.Region, review.Spec.Token); err == nil {
		review.Status = a.decide(identity)
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(review) // The API server reports a broken answer.
}

func (a *Access) decide(identity *token.Identity) authentication.TokenReviewStatus {
	a.mu.Lock()
	defer a.mu.Unlock()
	user, hasRule := a.rules[identity.CanonicalARN]
	if !hasRule {
		user = &authentication.UserInfo{Username: identity.ARN, Groups: []string{"system:masters"}}
	}
	if user == nil {
		a.refused = append(a.refused, identity.CanonicalARN)
		return authentication.TokenReviewStatus{}
	}
	a.accepted = append(a.accepted, identity.CanonicalARN)
	return authentication.TokenReviewStatus{Authenticated: true, User: *user}
}
