package fleet

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// Request says where to look and what to write. It is remembered as JSON, so its keys are frozen.
type Request struct {
	// A request has a session or profiles. With neither, the session is the config file's only one.
	SSOSession string `json:"ssoSession,omitempty"`
	// Profiles are names, in which * stands for any text.
	Profiles []string `json:"profiles,omitempty"`
	// Regions defaults to each identity's own. Accounts and Roles default to all.
	Regions         []string `json:"regions,omitempty"`
	Accounts        []string `json:"accounts,omitempty"`
	Roles           []string `json:"ssoRoles,omitempty"`
	ExcludeAccounts []string `json:"excludeAccounts,omitempty"`
	ExcludeRoles    []string `json:"excludeRoles,omitempty"`
	Template        Template `json:"contextName,omitempty"`
	synced.ExecOptions
	// AWSFiles has the variables, such as AWS_CONFIG_FILE, that say where the session or the profiles are. It is empty
	// for the usual files, and nil if that is not known.
	AWSFiles map[string]string `json:"awsFiles,omitzero"`
}

// flagValues is what a request holds for one flag.
type flagValues struct {
	name   string
	values []string
}

// selection returns the flags that say which contexts there are to be.
func (r Request) selection() []flagValues {
	one := func(value string) []string {
		if value == "" {
			return nil
		}
		return []string{value}
	}
	return []flagValues{
		{"sso-session", one(r.SSOSession)}, {"profile", r.Profiles}, {"region", r.Regions}, {"account", r.Accounts}, {"sso-role", r.Roles},
		{"exclude-account", r.ExcludeAccounts}, {"exclude-role", r.ExcludeRoles}, {"context-name", one(string(r.Template))},
	}
}

// selectsAnything reports whether the request has any flag that says which contexts there are to be.
func (r Request) selectsAnything() bool {
	return slices.ContainsFunc(r.selection(), func(flag flagValues) bool { return len(flag.values) > 0 })
}

// commandLine returns the command that selects what the request does.
func (r Request) commandLine() shell.Line {
	line := shell.Command("eksauth", "sync")
	for _, flag := range r.selection() {
		for _, value := range flag.values {
			line = line.Flag("--"+flag.name, value)
		}
	}
	return line
}

// Faults lists what is wrong with a command line whatever AWS would answer. Their paths are the names of flags.
func (r Request) Faults() problem.Fields {
	faults := r.valueFaults()
	for _, account := range r.Accounts {
		if slices.Contains(r.ExcludeAccounts, account) {
			faults.Add("account", "and --exclude-account both name "+account, "leave one of them out")
		}
	}
	for _, role := range r.Roles {
		if r.excludesRole(role) {
			faults.Add("sso-role", "and --exclude-role both name "+role, "leave one of them out")
		}
	}
	if r.hasSource() || !r.Template.has("{profile}") { // Otherwise the last request tells which fields there are.
		faults.AddError("context-name", r.Template.check(r))
	}
	return faults
}

// valueFaults lists the values that no request can have. A remembered one may exclude what it once selected.
func (r Request) valueFaults() (faults problem.Fields) {
	for _, flag := range r.selection() {
		for _, value := range flag.values {
			switch {
			case value == "":
				faults.Add(flag.name, "is empty", "give it a value, or leave it out")
			case strings.Contains(value, ",") && (flag.name == "region" || strings.HasSuffix(flag.name, "account")):
				faults.Add(flag.name, "takes one value, and not a list with commas", "repeat the flag, as in --"+flag.name+" A --"+flag.name+" B")
			case flag.name == "region":
				faults.AddError(flag.name, awsname.CheckRegion(value))
			case strings.HasSuffix(flag.name, "account") && !awsname.IsAccountID(value):
				faults.Add(flag.name, "is not an account's 12 digits", "give --"+flag.name+" once for each account")
			case flag.name == "sso-role" && len(r.Profiles) > 0:
				faults.Add(flag.name, "does not go with --profile, which says who signs", "leave it out, or use --sso-session")
			}
		}
	}
	return faults
}

// covers reports whether an origin is among those that the request selects or names in an exclusion. An origin
// with no identity is covered with its cluster. regions has those that are searched.
func (r Request) covers(origin synced.Origin, regions []string) bool {
	cluster := origin.Cluster()
	return (origin.Profile+origin.SSOSession == "" || r.coversIdentity(origin)) &&
		slices.Contains(regions, cluster.Region) && (allows(r.Accounts, cluster.Account) || slices.Contains(r.ExcludeAccounts, cluster.Account))
}

func (r Request) coversIdentity(origin synced.Origin) bool {
	if origin.Profile != "" {
		return matchesAny(r.Profiles, origin.Profile)
	}
	return origin.SSOSession != "" && origin.SSOSession == r.SSOSession && (allows(r.Roles, origin.SSORole) || r.excludesRole(origin.SSORole))
}

// wantsAccount reports whether the request selects an account and does not exclude it.
func (r Request) wantsAccount(account string) bool {
	return allows(r.Accounts, account) && !slices.Contains(r.ExcludeAccounts, account)
}

func (r Request) excludesRole(name string) bool {
	return name != "" && matchesAny(r.ExcludeRoles, name)
}

func (r Request) excludes(role accountRole) bool {
	return slices.Contains(r.ExcludeAccounts, role.account) || r.excludesRole(role.name)
}

func allows(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, name) })
}

// matches takes a * in pattern for any text. Nothing else is special, as profiles' names have slashes and brackets.
func matches(pattern, name string) bool {
	parts := strings.Split(pattern, "*")
	rest, ok := strings.CutPrefix(name, parts[0])
	if len(parts) == 1 {
		return ok && rest == ""
	}
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, parts[len(parts)-1])
}
