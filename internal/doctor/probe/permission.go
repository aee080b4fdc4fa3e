package probe

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

// HasPermissionIn reports whether the user may do anything in a namespace that it could not do by signing in alone. A
// permission for the whole cluster holds in every namespace.
func (p *Probe) HasPermissionIn(namespace string) (bool, error) {
	ctx, cancel := p.requestContext()
	defer cancel()
	credential, _ := p.Credential()
	// Whoever may write has nothing to wait for, even in a cluster that lets everyone write.
	write := apiserver.Action{Namespace: namespace, Verb: "create", Resource: "configmaps"}
	if ruling, err := p.Server.May(ctx, credential, write); ruling.Allowed || err != nil {
		return ruling.Allowed, err
	}
	// RBAC tells its rules. EKS does not, so two reads stand for its access policies that allow no write.
	actions, _ := p.Server.SampleActions(ctx, credential, namespace)
	for _, resource := range []string{"pods", "secrets"} {
		actions = append(actions, apiserver.Action{Namespace: namespace, Verb: "get", Resource: resource})
	}
	for _, action := range actions {
		if ruling, err := p.Server.May(ctx, credential, action); ruling.Allowed && !ruling.ForEveryone() || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

// LikelyNamespaces lists where a user with no permission in the whole cluster may have some. Kubernetes answers only
// for a namespace that is named, so these are the ones that the user may list, and those named after its groups.
func (p *Probe) LikelyNamespaces() []string {
	const most = 100
	ctx, cancel := p.requestContext()
	defer cancel()
	credential, _ := p.Credential()
	if listed, err := p.Server.Namespaces(ctx, credential, most); err == nil {
		return listed
	}
	user, _ := p.KubernetesUser()
	return slices.DeleteFunc(slices.Clone(user.Groups), func(group string) bool { return strings.Contains(group, ":") })
}

// PolicyNamespaces lists the namespaces that the signer's access policies are limited to. For a pattern, such as
// dev-*, it gives a name that fits.
func (p *Probe) PolicyNamespaces() (namespaces []string, err error) {
	granted, err := p.Access()
	for _, policy := range granted.Policies {
		for _, pattern := range policy.Namespaces {
			namespaces = append(namespaces, strings.ReplaceAll(pattern, "*", "any"))
		}
	}
	return namespaces, err
}
