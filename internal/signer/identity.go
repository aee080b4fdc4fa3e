// Package signer describes who signs an EKS token: the options that choose the identity, the limits
// that STS puts on them, and what a finished token says about its signing. It makes no call.
package signer

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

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
	namePunctuation    = "_+=,.@-"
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
		faults.AddError("profile", CheckProfile(id.Profile))
	}
	if id.RoleARN != "" {
		_, err := ParseRole(id.RoleARN)
		faults.AddError("roleArn", err)
	} else {
		for _, name := range id.RoleOptions() {
			faults.Add(name, "only applies when a role is assumed", "give a role ARN too, or remove it", "roleArn")
		}
	}
	if id.ExternalID != "" && !isWord(id.ExternalID, 2, 1224, namePunctuation+":/") {
		faults.Add("externalId", "is not a valid external id", "use 2 to 1,224 letters, digits and _+=,.@:/-")
	}
	if id.SessionName != "" && !isWord(id.SessionName, 2, 64, namePunctuation) {
		faults.Add("sessionName", "is not a valid session name", "use 2 to 64 letters, digits and "+namePunctuation)
	}
	if id.SourceIdentity != "" && !isWord(id.SourceIdentity, 2, 64, namePunctuation) {
		faults.Add("sourceIdentity", "is not a valid source identity", "use 2 to 64 letters, digits and "+namePunctuation)
	}
	if d := id.DurationSeconds; d != 0 && (d < minDurationSeconds || d > maxDurationSeconds) {
		faults.Add("durationSeconds", "is outside what STS allows",
			"use 900 to 43,200 seconds, and at most 3,600 when one role assumes another")
	}
	faults.AddError("sessionTags", checkTags(id.SessionTags))
	return faults
}

// CheckProfile refuses a profile name that a token program would misread.
func CheckProfile(name string) error {
	if strings.HasPrefix(name, "-") || strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl) {
		return problem.New(`starts with "-", or has a control character or space around it`,
			"give the profile's name as it stands in the AWS config file")
	}
	return nil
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

// Role is a parsed IAM role ARN.
type Role struct {
	Partition, Account string
	// Name is the role's name without its path, which is all that STS reports of an assumed role.
	Name string
}

// ParseRole parses an IAM role ARN.
func ParseRole(text string) (Role, error) {
	const form = "use the form arn:aws:iam::111122223333:role/deployer"
	parsed, err := arn.Parse(text)
	if err == nil && parsed.Service == "sts" && strings.HasPrefix(parsed.Resource, "assumed-role/") {
		return Role{}, problem.New("is the ARN of a role's session, not of the role", form)
	}
	name := parsed.Resource[strings.LastIndex(parsed.Resource, "/")+1:]
	if err != nil || parsed.Service != "iam" || parsed.Region != "" || !IsAccount(parsed.Partition, parsed.AccountID) ||
		!strings.HasPrefix(parsed.Resource, "role/") || !isWord(name, 1, 64, namePunctuation) ||
		strings.ContainsFunc(parsed.Resource, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Role{}, problem.New("is not the ARN of an IAM role", form)
	}
	return Role{Partition: parsed.Partition, Account: parsed.AccountID, Name: name}, nil
}

// IsAccount reports whether the partition and account of an ARN are well formed.
func IsAccount(partition, account string) bool {
	return strings.HasPrefix(partition, "aws") && isWord(partition, 3, 32, "-") &&
		len(account) == 12 && strings.Trim(account, "0123456789") == ""
}

// isWord reports whether text is shortest to longest ASCII letters, digits and the given punctuation.
func isWord(text string, shortest, longest int, punctuation string) bool {
	return len(text) >= shortest && len(text) <= longest && !strings.ContainsFunc(text, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(punctuation, r)
	})
}

func isTagText(text string, shortest, longest int) bool {
	length := utf8.RuneCountInString(text)
	return length >= shortest && length <= longest && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.N, unicode.Z) && !strings.ContainsRune("_.:/=+-@", r)
	})
}
