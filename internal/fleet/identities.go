package fleet

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Identity is a role of an SSO session, or a profile.
type Identity struct {
	identity.Identity
	// AccountName is known only for an SSO role. Role is the name of the role, or of the IAM user, that a profile signs as.
	Account, AccountName, Role string
}

func (id Identity) String() string {
	if id.Profile != "" {
		return fmt.Sprintf("profile %q", id.Profile)
	}
	return fmt.Sprintf("role %s in %s", id.Role, id.Account)
}

// member is an identity that takes part in a survey.
type member struct {
	Identity
	config  aws.Config
	regions []string
}

func (s *Survey) options(id identity.Identity) awscreds.Options {
	options := awscreds.Options{Identity: id, Rules: identity.CLIRules, Stdin: s.Stdin, Stderr: s.Stderr}
	if len(s.Regions) > 0 {
		options.Region = s.Regions[0]
	}
	return options
}

// ssoIdentities asks the portal for the session's roles.
func (s *Survey) ssoIdentities(ctx context.Context) (ids []Identity, err error) {
	portal, err := awscreds.SSOPortal(s.options(identity.Identity{SSOSession: s.SSOSession}))
	if err != nil {
		return nil, err
	}
	roles, failures := portal.Roles(ctx, s.Accounts)
	if len(roles) == 0 && len(failures) == 1 {
		return nil, failures[0]
	}
	for _, err := range failures {
		s.fail("", err)
	}
	for _, role := range roles {
		id := Identity{identity.Identity{SSOSession: s.SSOSession, SSOAccount: role.Account, SSORole: role.Name}, role.Account, role.AccountName, role.Name}
		if allows(s.Roles, role.Name) {
			ids = append(ids, id)
		}
	}
	if len(failures) > 0 {
		return ids, nil // A role that is missing may be in an account that failed.
	}
	s.assigned = map[accountRole]bool{}
	for _, id := range ids {
		s.assigned[accountRole{id.Account, id.Role}] = true
	}
	for _, name := range s.Roles {
		if !slices.ContainsFunc(ids, func(id Identity) bool { return id.Role == name }) {
			s.fail("", problem.New(fmt.Sprintf("%s has no role %q in the accounts asked for", portal, name), "check --sso-role; case matters"))
		}
	}
	return ids, nil
}

// profileIdentities returns the profiles that the patterns match.
func (s *Survey) profileIdentities() (ids []Identity, err error) {
	names, err := awscreds.ProfileNames(s.options(identity.Identity{}))
	if err != nil {
		return nil, err
	}
	for _, pattern := range s.Profiles {
		if !slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) {
			s.fail("", problem.New(fmt.Sprintf("no AWS profile matches %q", pattern), "check the name, and quote a * so that the shell leaves it"))
		}
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if s.Covers(identity.Identity{Profile: name}) {
			ids = append(ids, Identity{Identity: identity.Identity{Profile: name}})
		}
	}
	return ids, nil
}

// Covers reports whether the request takes an identity in.
func (r Request) Covers(id identity.Identity) bool {
	if id.Profile != "" {
		return slices.ContainsFunc(r.Profiles, func(pattern string) bool { return matches(pattern, id.Profile) })
	}
	return id.SSOSession != "" && id.SSOSession == r.SSOSession && allows(r.Roles, id.SSORole)
}

func allows(filter []string, value string) bool {
	return len(filter) == 0 || slices.Contains(filter, value)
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

// signIn gets an identity's credentials, once for all its regions, and learns who a profile is.
func (s *Survey) signIn(ctx context.Context, m *member) (err error) {
	if m.Profile != "" {
		if err := awsname.CheckProfile(m.Profile); err != nil {
			return fmt.Errorf("its name %w", err)
		}
	}
	if m.config, err = awscreds.LoadConfig(ctx, s.options(m.Identity.Identity)); errors.Is(err, awscreds.ErrNoRegion) {
		return problem.WithHint(err, "pass --region, once for each region")
	} else if err != nil {
		return err
	}
	if m.regions = s.Regions; len(m.regions) == 0 {
		m.regions = []string{m.config.Region}
	}
	if _, err := m.config.Credentials.Retrieve(ctx); err != nil || m.Profile == "" {
		return err
	}
	caller, err := awscreds.Caller(ctx, m.config)
	m.Account, m.Role = caller.AccountID, roleName(caller)
	return err
}

// roleName shortens a caller's resource, such as assumed-role/AWSReservedSSO_Admin_0a1b2c/zoe, to the name that people know.
func roleName(caller arn.ARN) string {
	role := awsname.SessionRole(caller)
	if role == "" {
		return path.Base(caller.Resource)
	}
	if rest, isSSO := strings.CutPrefix(role, "AWSReservedSSO_"); isSSO && strings.Contains(rest, "_") {
		return rest[:strings.LastIndex(rest, "_")]
	}
	return role
}
