package awscreds

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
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

// Identity says who signs. The zero value is the AWS SDK's default chain, with no role.
type Identity struct {
	Profile         string            `json:"profile"`
	RoleARN         string            `json:"roleArn"`
	ExternalID      string            `json:"externalId"`
	SessionName     string            `json:"sessionName"`
	SessionTags     map[string]string `json:"sessionTags"`
	SourceIdentity  string            `json:"sourceIdentity"`
	DurationSeconds int               `json:"durationSeconds"`
}

// RoleOptions names the options that are set and only mean something when a role is assumed.
func (id Identity) RoleOptions() []string {
	var names []string
	add := func(name string, set bool) {
		if set {
			names = append(names, name)
		}
	}
	add("externalId", id.ExternalID != "")
	add("sessionName", id.SessionName != "")
	add("sessionTags", len(id.SessionTags) > 0)
	add("sourceIdentity", id.SourceIdentity != "")
	add("durationSeconds", id.DurationSeconds != 0)
	return names
}

// Faults lists everything that STS or a token program would refuse.
func (id Identity) Faults() problem.Fields {
	var faults problem.Fields
	if id.Profile != "" {
		faults.AddError("profile", awsname.CheckProfile(id.Profile))
	}
	if id.RoleARN != "" {
		_, err := awsname.ParseRole(id.RoleARN)
		faults.AddError("roleArn", err)
	} else {
		for _, name := range id.RoleOptions() {
			faults.Add(name, "only applies when a role is assumed", "give a role ARN too, or remove it", "roleArn")
		}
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
