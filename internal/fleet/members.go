package fleet

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// member is an identity that takes part in a survey: a role of an SSO session, or a profile.
type member struct {
	identity.Identity
	// For a profile, account and role are known once it has signed in. role is then the name of the role, or of the
	// IAM user, that it signs as. Only the portal's listing gives accountName.
	account, accountName, role string
	// ownRegion is the one that a profile sets, if any.
	ownRegion string

	// config has the region in which the member signs in, and err is why it could not.
	config aws.Config
	err    error
}

func (m *member) String() string {
	if m.Profile != "" {
		return fmt.Sprintf("profile %q", m.Profile)
	}
	return fmt.Sprintf("role %s in %s", m.role, m.account)
}

// describeMembers names the members for a message. An SSO role that several accounts have is named once.
func describeMembers(members []*member) (texts []string) {
	accounts := map[string]int{}
	for _, m := range members {
		accounts[m.SSORole]++
	}
	for _, m := range members {
		if m.SSORole != "" && accounts[m.SSORole] > 1 {
			texts = append(texts, fmt.Sprintf("role %s in %d accounts", m.SSORole, accounts[m.SSORole]))
		} else {
			texts = append(texts, m.String())
		}
	}
	return union(texts)
}

// skip records that something was left out for a reason that is no failure.
func (s *survey) skip(subject, reason string) {
	s.skipped = append(s.skipped, synced.Skip{Subject: subject, Reason: reason})
}

func (s *survey) signing(id identity.Identity, region string) awscreds.Options {
	return awscreds.Options{
		Identity: id, Region: region, Env: s.env, CacheProcess: s.Cache != nil && *s.Cache,
		OpenTerminal: s.OpenTerminal, WaitingForPerson: s.WaitingForPerson, Stderr: s.Stderr, Warn: s.Warn,
	}
}

// findProfiles makes a member of each profile that the request's patterns match.
func (s *survey) findProfiles() error {
	files, err := awscreds.ReadFiles(s.signing(identity.Identity{}, ""))
	if err := cmp.Or(err, files.Skipped()); err != nil {
		return err
	}
	names := files.ProfileNames()
	for _, pattern := range s.Profiles {
		if !slices.ContainsFunc(names, func(name string) bool { return matches(pattern, name) }) {
			s.failures.add("", problem.New(fmt.Sprintf("no AWS profile matches %q", pattern), "check the name, and quote a * so that the shell leaves it"))
		}
	}
	for _, name := range names {
		if matchesAny(s.Profiles, name) {
			profile, _ := files.Profile(name) // Signing in reports any fault.
			s.members = append(s.members, &member{Identity: identity.Identity{Profile: name}, ownRegion: profile.Text("region")})
		}
	}
	return nil
}

// signInAll returns the members that have credentials and that the request wants.
func (s *survey) signInAll(ctx context.Context) (wanted []*member) {
	// A profile asks STS who it is. If one region is silent or not enabled, it asks in the next, and at last in its own.
	waiting := slices.Clone(s.members)
	for _, region := range append(slices.Clone(s.Regions), "") {
		waiting = s.signIn(ctx, waiting, region)
	}
	var accounts, roles []string
	var refused []*member
	for _, m := range s.members {
		accounts, roles = append(accounts, m.account), append(roles, m.role)
		switch {
		// A profile whose source_profile is missing has the same cause, but gets no config.
		case problem.CauseOf(m.err) == problem.NoCredentials && m.config.Credentials != nil && m.Profile != "" && !slices.Contains(s.Profiles, m.Profile):
			s.skip(m.String(), "it has no credentials") // A * also matches a profile that only holds settings.
		case problem.CauseOf(m.err) == problem.NoRegion:
			s.failures.add(m.String(), problem.WithHint(m.err, regionHint))
		case problem.CauseOf(m.err) == problem.SSORoleRefused && m.Profile == "":
			refused = append(refused, m)
		case m.err != nil:
			s.failures.add(m.String(), m.err)
		default:
			if !slices.Contains(s.searched, m.config.Region) && len(s.Regions) == 0 {
				s.searched = append(s.searched, m.config.Region)
			}
			if s.excludesRole(m.role) {
				s.excludedProfiles[m.Profile] = m.account
			} else if s.wantsAccount(m.account) {
				wanted = append(wanted, m)
			}
		}
	}
	s.reportRefusedRoles(refused)
	if s.SSOSession == "" && len(s.failures.distinct) == 0 {
		s.warnOfIdleExclusions(accounts, roles)
	}
	return wanted
}

// signIn gets the members' credentials in a region, or with "" in their own. It returns those for which another region
// may do better.
func (s *survey) signIn(ctx context.Context, members []*member, region string) (again []*member) {
	members = slices.DeleteFunc(members, func(m *member) bool {
		config, err := awscreds.LoadConfig(ctx, s.signing(m.Identity, cmp.Or(region, m.ownRegion)))
		if nameErr := awsname.CheckProfile(m.Profile); m.Profile != "" && nameErr != nil {
			err = fmt.Errorf("its name %w", nameErr)
		}
		if err != nil || region == "" && slices.Contains(s.Regions, config.Region) {
			m.err = cmp.Or(m.err, err)
			return true
		}
		m.config = config
		return false
	})
	errs := each(ctx, s, "Getting credentials", members, (*member).signsInAt, func(ctx context.Context, m *member) error { return m.signIn(ctx) })
	for i, m := range members {
		if errs[i] == nil || m.err == nil {
			m.err = errs[i]
		}
		if m.Profile != "" && isRegional(errs[i]) {
			again = append(again, m)
		}
	}
	return again
}

// isRegional reports whether a failure to sign in may be the region's. STS does not know an account's keys in a region
// that the account has not enabled.
func isRegional(err error) bool {
	code := awscall.Code(err)
	return problem.CauseOf(err) == problem.AWSUnavailable || code == "InvalidClientTokenId" || code == "RegionDisabledException"
}

func (m *member) signsInAt() awscall.Destination {
	if m.Profile == "" {
		return portalFor(m.account)
	}
	return awscall.Destination{Endpoint: "AWS in " + m.config.Region, Account: m.String()}
}

// signIn gets the member's credentials, once for all regions, and learns who a profile is.
func (m *member) signIn(ctx context.Context) error {
	if _, err := m.config.Credentials.Retrieve(ctx); err != nil || m.Profile == "" {
		return err
	}
	caller, err := awscreds.Caller(ctx, m.config)
	if err == nil {
		m.account, m.role = caller.AccountID, roleName(caller)
	}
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
