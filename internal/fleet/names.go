package fleet

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Template is the form of a context's name, with fields such as {region}.
type Template string

// defaultTemplate tells every cluster and identity of a request apart.
func (r Request) defaultTemplate() Template {
	if len(r.Profiles) == 0 {
		return "{name}.{region}.{account}.{role}"
	}
	return "{name}.{region}.{account}.{profile}"
}

func (t Template) has(field string) bool { return strings.Contains(string(t), field) }

func (t Template) fill(a access) string {
	cluster, _ := awsname.ParseClusterRef(a.cluster.ARN)
	return ascii.Printable(strings.NewReplacer(
		"{account}", cluster.Account, "{accountName}", cmp.Or(a.accountName, cluster.Account), "{role}", a.role,
		"{profile}", a.Profile, "{region}", cluster.Region, "{name}", cluster.Name,
	).Replace(string(t)))
}

// check refuses a template with a field that the request cannot fill.
func (t Template) check(request Request) error {
	switch {
	case strings.ContainsAny(t.fill(access{member: &member{}}), "{}"):
		return problem.New("has a brace that is not part of a field", "use {account}, {accountName}, {role}, {profile}, {region} and {name}")
	case strings.ContainsFunc(string(t), unicode.IsControl):
		return problem.New("has a line break or another control character", "remove it")
	case len(request.Profiles) == 0 && t.has("{profile}"):
		return problem.New("has {profile}, but an SSO session's roles have none", "use {role} and {account}")
	case len(request.Profiles) > 0 && t.has("{accountName}"):
		return problem.New("has {accountName}, which only --sso-session can find out", "use {account} or {profile}")
	}
	return nil
}

// names returns the name of each context, and fails if two would be the same.
func (t Template) names(found []access) ([]string, error) {
	names, holders := make([]string, len(found)), map[string]int{}
	for i, a := range found {
		names[i] = t.fill(a)
		if first, taken := holders[names[i]]; taken {
			other := found[first]
			return nil, problem.WithHint(
				fmt.Errorf("--context-name gives the name %q both to %s as %s and to %s as %s", names[i], other.cluster.ARN, other.member, a.cluster.ARN, a.member),
				"add %s to it; nothing was written", distinction(other, a))
		}
		holders[names[i]] = i
	}
	return names, nil
}

// distinction returns a field in which two contexts differ.
func distinction(a, b access) Template {
	for _, field := range []Template{"{name}", "{region}", "{account}", "{role}"} {
		if field.fill(a) != field.fill(b) {
			return field
		}
	}
	return "{profile}"
}
