// Package identity says who signs, without finding any credentials. It is pure: it reads no file, no environment
// and no network.
package identity

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// DefaultSessionName is the AWS CLI's. The session name ends up in the Kubernetes user name, so
// sharing it keeps a user's name when they change authenticator.
const DefaultSessionName = "EKSGetTokenAuth"

// The limits of sts:AssumeRole.
const (
	minDurationSeconds = 900
	maxDurationSeconds = 43200
	maxSessionTags     = 50
)

// Identity says who signs. The zero value is whoever the environment and the default profile name, with no role.
//
// A field with a json tag is an input of the schema, and one with an option tag is for command lines alone.
type Identity struct {
	Profile         string            `json:"profile"`
	RoleARN         string            `json:"roleArn"`
	ExternalID      string            `json:"externalId"`
	SessionName     string            `json:"sessionName"`
	SessionTags     map[string]string `json:"sessionTags"`
	SourceIdentity  string            `json:"sourceIdentity"`
	DurationSeconds int               `json:"durationSeconds"`
	// AssumeRoles are assumed in turn, in place of RoleARN and its options.
	AssumeRoles []AssumeRole `json:"assumeRoles"`
	// ForwardSessionName names the role's session after the caller's own.
	ForwardSessionName bool `option:"forwardSessionName"`
	// These three name a role that an IAM Identity Center login may use, in place of Profile.
	SSOSession string `option:"ssoSession"`
	SSOAccount string `option:"ssoAccount"`
	SSORole    string `option:"ssoRole"`
}

// RoleOptions names the options that are set and shape the session of RoleARN.
func (id Identity) RoleOptions() []string {
	id.Profile, id.RoleARN, id.SSOSession, id.SSOAccount, id.SSORole, id.AssumeRoles = "", "", "", "", "", nil
	return option.Given(id)
}

// Faults lists everything that STS or a token program would refuse.
func (id Identity) Faults() problem.Fields {
	var faults problem.Fields
	if id.Profile != "" {
		faults.AddError("profile", awsname.CheckProfile(id.Profile))
	}
	for _, name := range id.RoleOptions() {
		switch {
		case id.RoleARN != "":
		case len(id.AssumeRoles) > 0:
			faults.Add(name, "does not apply to a list of roles", "give it to one of the roles in the list, or remove it")
		default:
			faults.Add(name, "only applies when a role is assumed", "give a role ARN too, or remove it", "roleArn")
		}
	}
	return slices.Concat(faults, id.roleFaults(), id.chainFaults(), id.ssoFaults())
}

// roleFaults checks the values of RoleARN and its options.
func (id Identity) roleFaults() (faults problem.Fields) {
	if id.RoleARN != "" {
		_, err := awsname.ParseRole(id.RoleARN)
		faults.AddError("roleArn", err)
	}
	if id.ExternalID != "" && !ascii.IsWord(id.ExternalID, 2, 1224, awsname.Punctuation+":/") {
		faults.Add("externalId", "is not a valid external id", "use 2 to 1,224 letters, digits and _+=,.@:/-")
	}
	if id.SessionName != "" && !ascii.IsWord(id.SessionName, 2, 64, awsname.Punctuation) {
		faults.Add("sessionName", "is not a valid session name", "use 2 to 64 letters, digits and "+awsname.Punctuation)
	}
	if id.SourceIdentity != "" && !ascii.IsWord(id.SourceIdentity, 2, 64, awsname.Punctuation) {
		faults.Add("sourceIdentity", "is not a valid source identity", "use 2 to 64 letters, digits and "+awsname.Punctuation)
	}
	if d := id.DurationSeconds; d != 0 && (d < minDurationSeconds || d > maxDurationSeconds) {
		faults.Add("durationSeconds", "is outside what STS allows",
			"use 900 to 43,200 seconds, and at most 3,600 when one role assumes another")
	}
	faults.AddError("sessionTags", checkTags(id.SessionTags))
	if id.ForwardSessionName && id.SessionName != "" {
		faults.Add("forwardSessionName", "and a session name cannot be used together", "remove one of the two")
	}
	return faults
}

func (id Identity) ssoFaults() (faults problem.Fields) {
	if id.SSOSession == "" && id.SSOAccount == "" && id.SSORole == "" {
		return nil
	}
	const together = "give --sso-session, --sso-account and --sso-role together"
	switch {
	case id.SSOSession == "":
		faults.Add("ssoSession", "is missing", together)
	case id.Profile != "":
		faults.Add("ssoSession", "and a profile both say who signs", "remove one of the two")
	}
	if !awsname.IsAccountID(id.SSOAccount) {
		faults.Add("ssoAccount", "is missing, or is not an account's 12 digits", together)
	}
	if !ascii.IsWord(id.SSORole, 1, 64, awsname.Punctuation) {
		faults.Add("ssoRole", "is missing, or is not a role's name", together)
	}
	return faults
}

func checkTags(tags map[string]string) error {
	if len(tags) > maxSessionTags {
		return problem.New("has more than 50 tags", "STS takes at most 50, so remove some")
	}
	seen := make(map[string]bool, len(tags))
	for _, key := range slices.Sorted(maps.Keys(tags)) {
		// STS allows "=" in a key, but KEY=VALUE on a command line could not carry it.
		if !isTagText(key, 1, 128) || strings.Contains(key, "=") {
			return problem.New("has a key that is not valid", "use 1 to 128 letters, digits, spaces and _.:/+-@")
		}
		if !isTagText(tags[key], 0, 256) {
			return problem.New("has a value that is not valid", "use up to 256 letters, digits, spaces and _.:/=+-@")
		}
		folded := strings.ToLower(key)
		if seen[folded] {
			return problem.New("has two keys that differ only in letter case", "STS treats them as one, so remove one")
		}
		seen[folded] = true
	}
	return nil
}

func isTagText(text string, shortest, longest int) bool {
	length := utf8.RuneCountInString(text)
	return length >= shortest && length <= longest && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.Z) && !strings.ContainsRune("_.:/=+-@", r)
	})
}
