package fleet

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Template is the form of a context's name, with fields such as {region}.
type Template string

// DefaultTemplate tells every cluster and identity of a request apart.
func (r Request) DefaultTemplate() Template {
	if r.SSOSession != "" {
		return "{name}.{region}.{account}.{role}"
	}
	return "{name}.{region}.{account}.{profile}"
}

func (t Template) fill(a Access) string {
	cluster, _ := awsname.ParseClusterRef(a.Cluster.ARN)
	return strings.NewReplacer(
		"{account}", cluster.Account, "{accountName}", cmp.Or(a.AccountName, cluster.Account), "{role}", a.Role,
		"{profile}", a.Profile, "{region}", cluster.Region, "{name}", cluster.Name,
	).Replace(string(t))
}

// Check refuses a template with a field that the request cannot fill.
func (t Template) Check(request Request) error {
	switch {
	case strings.ContainsAny(t.fill(Access{}), "{}"):
		return problem.New("has a brace that is not part of a field", "use {account}, {accountName}, {role}, {profile}, {region} and {name}")
	case strings.ContainsFunc(string(t), unicode.IsControl):
		return problem.New("has a line break or another control character", "remove it")
	case request.SSOSession != "" && strings.Contains(string(t), "{profile}"):
		return problem.New("has {profile}, but an SSO session's roles have none", "use {role} and {account}")
	case request.SSOSession == "" && strings.Contains(string(t), "{accountName}"):
		return problem.New("has {accountName}, which only --sso-session can find out", "use {account} or {profile}")
	}
	return nil
}

// Names returns the name of each context, and fails if two would be the same.
func (t Template) Names(found []Access) ([]string, error) {
	names, holders := make([]string, len(found)), map[string]Access{}
	for i, a := range found {
		names[i] = t.fill(a)
		if other, taken := holders[names[i]]; taken {
			return nil, problem.WithHint(
				fmt.Errorf("--context-name gives the name %q both to %s as %s and to %s as %s", names[i], other.Cluster.ARN, other.Identity, a.Cluster.ARN, a.Identity),
				"add %s to it; nothing was written", distinction(other, a))
		}
		holders[names[i]] = a
	}
	return names, nil
}

// distinction returns a field in which two contexts differ.
func distinction(a, b Access) Template {
	for _, field := range []Template{"{name}", "{region}", "{account}", "{role}"} {
		if field.fill(a) != field.fill(b) {
			return field
		}
	}
	return "{profile}"
}
