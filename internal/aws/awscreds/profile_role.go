package awscreds

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// findRoleAsCLI assumes a profile's role with the one source that the profile names.
func findRoleAsCLI(s *settings, at place) (*source, error) {
	hasKeys := at.Has(accessKeySetting, secretKeySetting)
	if !at.Has("role_arn") || at.Has("web_identity_token_file") || len(at.via) > 0 && hasKeys {
		return nil, nil
	}
	if at.Has("source_profile") == at.Has("credential_source") {
		return nil, cmp.Or(at.CheckFilled("role_arn"), needsOneSource(at))
	}
	if at.Has("credential_source") {
		return s.assumeProfileRole(at, s.credentialSource)
	}
	return s.assumeProfileRole(at, s.sourceProfile)
}

// findRoleAsSDK assumes a profile's role with the source that the profile names, or else with whatever else it has.
func findRoleAsSDK(s *settings, at place) (*source, error) {
	hasKeys := at.Text(accessKeySetting) != ""
	switch {
	case at.Text("role_arn") == "" || at.ignoresOwnRole:
		return nil, nil
	case len(at.via) > 0 && hasKeys: // A source profile's keys end the chain, though its role is still assumed.
	case at.Text("source_profile") != "" && at.Text("credential_source")+at.Text("web_identity_token_file") != "",
		at.Text("credential_source") != "" && at.Text("web_identity_token_file") != "":
		return nil, needsOneSource(at)
	case at.Text("source_profile") != "":
		return s.assumeProfileRole(at, s.sourceProfile)
	case at.Text("credential_source") != "" && !hasKeys:
		return s.assumeProfileRole(at, s.credentialSource)
	case at.Text("web_identity_token_file") != "" && !hasKeys:
		return nil, nil
	}
	at.ignoresOwnRole = true
	return s.assumeProfileRole(at, s.find)
}

func needsOneSource(at place) error {
	return problem.New(fmt.Sprintf("profile %q has a role_arn, but not exactly one source for it", at.Name),
		"give it one of source_profile, credential_source and web_identity_token_file")
}

func (s *settings) assumeProfileRole(at place, findBase func(place) (*source, error)) (*source, error) {
	r, err := profileRole(at)
	if err = cmp.Or(at.CheckFilled("role_arn"), err, at.Check("source_profile", "credential_source")); err != nil {
		return nil, err
	}
	base, err := findBase(at)
	if err != nil {
		return nil, err
	}
	return s.assume(base, r), nil
}

func profileRole(at place) (role, error) {
	seconds, _ := strconv.Atoi(at.Text("duration_seconds")) // The AWS CLI too passes over one that is not a number.
	return role{mfaSerial: at.Text("mfa_serial"), Identity: identity.Identity{
		Profile: at.Name, RoleARN: at.Text("role_arn"), ExternalID: at.Text("external_id"),
		SessionName: at.Text("role_session_name"), DurationSeconds: seconds,
	}}, at.Check("role_arn", "external_id", "role_session_name", "mfa_serial")
}

// sourceProfile looks in the profile that source_profile names. A profile may name itself, for its own keys.
func (s *settings) sourceProfile(at place) (*source, error) {
	profile, err := s.files.Profile(at.Text("source_profile"))
	if err != nil {
		return nil, cmp.Or(at.CheckFilled("source_profile"), err)
	}
	next := place{Profile: profile, via: append(slices.Clone(at.via), at.Name)}
	next.ignoresOwnRole = slices.Contains(next.via, profile.Name)
	if next.ignoresOwnRole && s.Rules == identity.CLIRules && (profile.Name != at.Name || !at.Has(accessKeySetting, secretKeySetting)) {
		return nil, problem.New(fmt.Sprintf("source_profile leads in a circle: %s, %s", strings.Join(next.via, ", "), profile.Name),
			"end the chain at a profile that has credentials")
	}
	return s.find(next)
}

func (s *settings) credentialSource(at place) (*source, error) {
	switch at.Text("credential_source") {
	case "Environment":
		return s.environmentKeys()
	case "EcsContainer":
		return s.container()
	case "Ec2InstanceMetadata":
		return s.instance(fmt.Sprintf("the EC2 metadata service that profile %q names", at.Name)), nil
	}
	return nil, problem.New(fmt.Sprintf("profile %q has the unknown credential_source %q", at.Name, at.Text("credential_source")),
		"use Environment, EcsContainer or Ec2InstanceMetadata")
}
