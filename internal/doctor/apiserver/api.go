package apiserver

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// Greeting is what any reply tells of a server, even one that refuses the request.
type Greeting struct {
	// Version is such as "v1.34.3-eks-113cf36", or "" if the server would not say.
	Version string
	// Ahead is how far our clock is ahead of the server's, to the second. Dated is false if the server sent no Date.
	Ahead time.Duration
	Dated bool
	// Certificate is the one that the server presented, or nil over plain HTTP.
	Certificate *x509.Certificate
	// Chains holds each way from Certificate to a trusted CA. It is empty if the certificate was not verified.
	Chains [][]*x509.Certificate
}

// Greet asks the server for its version. Any answer will do.
func (s *Server) Greet(ctx context.Context, as Credential) (Greeting, error) {
	got, err := s.request(ctx, as, nil, http.MethodGet, "/version", "")
	if err != nil {
		return Greeting{}, err
	}
	greeting := Greeting{Certificate: got.certificate, Chains: got.chains}
	if date, err := http.ParseTime(got.date); err == nil {
		greeting.Ahead, greeting.Dated = got.at.Truncate(time.Second).Sub(date), true
	}
	var answer struct{ GitVersion string }
	if got.status == http.StatusOK && json.Unmarshal(got.body, &answer) == nil {
		greeting.Version = answer.GitVersion
	}
	return greeting, nil
}

// User is who the API server takes a caller for. It is empty if the server accepts the caller but will not say.
type User struct {
	Username string
	Groups   []string
}

// WhoAmI fails with these when the server answers but does not know the caller.
var (
	ErrUnauthorized = errors.New("the API server answered 401 Unauthorized")
	ErrAnonymous    = errors.New("the API server treats the request as anonymous")
)

const anonymous = "system:anonymous"

// WhoAmI returns no error only if the server has authenticated the caller.
func (s *Server) WhoAmI(ctx context.Context, as Credential) (User, error) {
	return s.review(ctx, as, nil)
}

// Impersonate asks who the caller is once it acts as the user entry's `as` says.
func (s *Server) Impersonate(ctx context.Context, as Credential, entry kubeconfig.User) (User, error) {
	header := http.Header{"Impersonate-User": {entry.As}, "Impersonate-Group": entry.AsGroups}
	if entry.AsUID != "" {
		header.Set("Impersonate-Uid", entry.AsUID)
	}
	for key, values := range entry.AsUserExtra {
		header["Impersonate-Extra-"+strings.ReplaceAll(url.QueryEscape(key), "+", "%20")] = values
	}
	return s.review(ctx, as, header)
}

func (s *Server) review(ctx context.Context, as Credential, header http.Header) (User, error) {
	const review = `{"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"}`
	got, err := s.request(ctx, as, header, http.MethodPost, "/apis/authentication.k8s.io/v1/selfsubjectreviews", review)
	if err == nil && got.status == http.StatusNotFound {
		// Before 1.28 there is no review. Discovery is open to every signed-in user and to nobody else.
		got, err = s.request(ctx, as, header, http.MethodGet, "/api", "")
	}
	if err != nil {
		return User{}, err
	}

	var answer struct {
		Kind, Message string
		Status        json.RawMessage // An object in a review, but a word in a refusal.
	}
	_ = json.Unmarshal(got.body, &answer) // What is not JSON has no kind, and is refused below.
	var reviewed struct{ UserInfo User }
	switch accepted := got.status/100 == 2; {
	case got.status == http.StatusUnauthorized:
		return User{}, ErrUnauthorized
	case accepted && answer.Kind == "APIVersions":
		return User{}, nil
	case accepted && answer.Kind == "SelfSubjectReview" && json.Unmarshal(answer.Status, &reviewed) == nil:
		return known(reviewed.UserInfo)
	case got.status == http.StatusForbidden && answer.Kind == "Status" && !strings.Contains(answer.Message, "cannot impersonate"):
		// Authorization comes after authentication, so its refusal names the user.
		if _, rest, named := strings.Cut(answer.Message, `User "`); named {
			name, _, _ := strings.Cut(rest, `"`)
			return known(User{Username: name})
		}
	}
	if answer.Kind == "Status" {
		return User{}, fmt.Errorf("the API server answered %d: %s", got.status, answer.Message)
	}
	return User{}, notKubernetes(got)
}

// ErrNotKubernetes marks an answer from something else, such as a gateway with no cluster behind it.
var ErrNotKubernetes = errors.New("not as a Kubernetes API server does")

func notKubernetes(got reply) error {
	return fmt.Errorf("the server answered %d %s, and %w", got.status, http.StatusText(got.status), ErrNotKubernetes)
}

func known(user User) (User, error) {
	if user.Username == "" || user.Username == anonymous {
		return User{}, ErrAnonymous
	}
	return user, nil
}
