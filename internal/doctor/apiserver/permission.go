package apiserver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Action is something that a caller may be allowed to do. An empty Group is the core API group.
type Action struct {
	Namespace string `json:"namespace"`
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Name      string `json:"name"`
}

// Ruling is the server's answer to whether an action is allowed.
type Ruling struct {
	Allowed bool
	Reason  string
}

// ForEveryone reports whether RBAC allows the action to whoever has signed in.
func (r Ruling) ForEveryone() bool { return strings.Contains(r.Reason, `Group "system:authenticated"`) }

// ErrForbidden means that the caller may not even ask.
var ErrForbidden = errors.New("the API server answered 403 Forbidden")

// May asks whether the caller may do something. Every authorizer has a say, EKS's access policies included.
func (s *Server) May(ctx context.Context, as Credential, action Action) (Ruling, error) {
	var answer struct{ Status Ruling }
	err := s.askAuthorizer(ctx, as, "SelfSubjectAccessReview", map[string]any{"resourceAttributes": action}, &answer)
	return answer.Status, err
}

// SampleActions returns one action from each RBAC rule that the caller has in a namespace, or in the whole cluster.
// It leaves out the reviews, by which any user may ask about itself. EKS's access policies are not among the rules.
func (s *Server) SampleActions(ctx context.Context, as Credential, namespace string) ([]Action, error) {
	var answer struct {
		Status struct {
			ResourceRules []struct{ Verbs, APIGroups, Resources, ResourceNames []string }
		}
	}
	err := s.askAuthorizer(ctx, as, "SelfSubjectRulesReview", map[string]any{"namespace": namespace}, &answer)
	first := func(values []string) string { return append(slices.Clone(values), "")[0] }
	var actions []Action
	for _, rule := range answer.Status.ResourceRules {
		if resource := first(rule.Resources); !strings.HasPrefix(resource, "selfsubject") {
			actions = append(actions, Action{namespace, first(rule.Verbs), first(rule.APIGroups), resource, first(rule.ResourceNames)})
		}
	}
	return actions, err
}

// Namespaces lists the first few namespaces.
func (s *Server) Namespaces(ctx context.Context, as Credential, most int) ([]string, error) {
	var answer struct {
		Items []struct{ Metadata struct{ Name string } }
	}
	err := s.fetch(ctx, as, http.MethodGet, "/api/v1/namespaces", "", "NamespaceList", &answer)
	var names []string
	for _, item := range answer.Items[:min(most, len(answer.Items))] {
		names = append(names, item.Metadata.Name)
	}
	return names, err
}

func (s *Server) askAuthorizer(ctx context.Context, as Credential, kind string, spec map[string]any, answer any) error {
	const version = "authorization.k8s.io/v1"
	review, err := json.Marshal(map[string]any{"apiVersion": version, "kind": kind, "spec": spec})
	if err != nil {
		return err
	}
	return s.fetch(ctx, as, http.MethodPost, "/apis/"+version+"/"+strings.ToLower(kind)+"s", string(review), kind, answer)
}

// fetch makes a request whose answer is an object of a kind, and decodes that.
func (s *Server) fetch(ctx context.Context, as Credential, method, path, body, kind string, answer any) error {
	got, err := s.request(ctx, as, nil, method, path, body)
	if err != nil {
		return err
	}
	var header struct{ Kind, Message string }
	_ = json.Unmarshal(got.body, &header) // What is not JSON has no kind, and is refused below.
	switch {
	case got.status == http.StatusUnauthorized:
		return ErrUnauthorized
	case got.status == http.StatusForbidden:
		return ErrForbidden
	case header.Kind == "Status":
		return fmt.Errorf("the API server answered %d: %s", got.status, header.Message)
	case header.Kind != kind || json.Unmarshal(got.body, answer) != nil:
		return notKubernetes(got)
	}
	return nil
}
