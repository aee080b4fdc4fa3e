package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// permissionTimeout is how long an identity that has signed in, but may do nothing, is given. An access policy can
// apply later than its access entry.
const permissionTimeout = time.Minute

// awaitPermission waits until the identity that has just signed in may do something. It returns a warning if it saw
// no permission.
func (w *waiter) awaitPermission(ctx context.Context, signedIn *probe.Probe) string {
	ctx, cancel := context.WithTimeout(ctx, permissionTimeout)
	defer cancel()
	user, _ := signedIn.KubernetesUser()
	who := signedIn.ShowLine(cmp.Or(user.Username, "the signer"))
	started, search := time.Now(), permissionSearch{}
	var unanswered string
	for p, pause := signedIn, firstPause; ctx.Err() == nil; pause = min(2*pause, longestPause/2) {
		found, err := search.try(p)
		if found {
			return ""
		}
		if ctx.Err() == nil { // A try that the deadline cut off says nothing.
			unanswered = ""
			if err != nil {
				unanswered = describeTry(p, err)
			}
		}
		if errors.Is(err, apiserver.ErrForbidden) || errors.Is(err, apiserver.ErrNotKubernetes) {
			break
		}
		w.status(fmt.Sprintf("waiting for permissions (%s): the cluster accepts %s, who may do nothing yet", since(started), who))
		sleep(ctx, pause)
		// The server remembers a token's groups for a while, so each try signs a new one. The entries have opened before.
		p, _ = w.open(ctx)
	}
	if unanswered != "" {
		return fmt.Sprintf("the cluster accepts %s, but did not say what it may do, so the update goes on without knowing: %s", who, unanswered)
	}
	return fmt.Sprintf("the cluster accepts %s, but after %s it has no permission in the whole cluster or in the namespaces that were tried (%s). "+
		"The update goes on. If it fails with \"forbidden\", give that identity an aws.eks.AccessPolicyAssociation or an RBAC binding, "+
		"and make the Kubeconfig depend on it. If its permissions are all in other namespaces, nothing is wrong",
		who, since(started), signedIn.ShowLine(strings.Join(search.tried, ", ")))
}

// permissionSearch looks for anything that an identity may do.
type permissionSearch struct {
	tried []string
	// eksFailed is set once EKS would not give the access policies, so that it is not asked at every try.
	eksFailed bool
}

// try asks about the likeliest namespaces first. An administrator costs one request.
func (s *permissionSearch) try(p *probe.Probe) (bool, error) {
	if _, err := p.Credential(); err != nil {
		return false, err
	}
	if found, err := s.tryIn(p, []string{"default"}); found || err != nil {
		return found, err
	}
	if found, err := s.tryIn(p, p.LikelyNamespaces()); found || err != nil || s.eksFailed {
		return found, err
	}
	namespaces, err := p.PolicyNamespaces()
	s.eksFailed = err != nil
	return s.tryIn(p, namespaces)
}

func (s *permissionSearch) tryIn(p *probe.Probe, namespaces []string) (bool, error) {
	for _, namespace := range namespaces {
		if !slices.Contains(s.tried, namespace) {
			s.tried = append(s.tried, namespace)
		}
		if found, err := p.HasPermissionIn(namespace); found || err != nil {
			return found, err
		}
	}
	return false, nil
}
