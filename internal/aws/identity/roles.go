package identity

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// More of the limits of sts:AssumeRole.
const (
	maxChainedSeconds = 3600
	maxPolicyARNs     = 10
)

// AssumeRole is one role of a chain, in the shape of an item of pulumi-aws's assumeRoles. Users' exec blocks hold it as
// JSON, so the tags and their order never change.
type AssumeRole struct {
	RoleARN        string            `json:"roleArn,omitempty"`
	ExternalID     string            `json:"externalId,omitempty"`
	SessionName    string            `json:"sessionName,omitempty"`
	SourceIdentity string            `json:"sourceIdentity,omitempty"`
	Tags           map[string]string `json:"tags,omitempty"`
	// Duration is text, such as "1h".
	Duration          string   `json:"duration,omitempty"`
	Policy            string   `json:"policy,omitempty"`
	PolicyARNs        []string `json:"policyArns,omitempty"`
	TransitiveTagKeys []string `json:"transitiveTagKeys,omitempty"`
}

// Flat returns those of the role's fields that Identity has too. A duration that is not valid is left out.
func (r AssumeRole) Flat() Identity {
	seconds, _ := ParseSeconds(r.Duration)
	return Identity{
		RoleARN: r.RoleARN, ExternalID: r.ExternalID, SessionName: r.SessionName, SourceIdentity: r.SourceIdentity,
		SessionTags: r.Tags, DurationSeconds: seconds,
	}
}

// FitsFlat reports whether Flat loses nothing.
func (r AssumeRole) FitsFlat() bool {
	return r.Policy == "" && len(r.PolicyARNs) == 0 && len(r.TransitiveTagKeys) == 0
}

// FlatName returns the name that a field of AssumeRole has in Identity. One that Identity lacks gives "assumeRoles".
func FlatName(field string) string {
	switch {
	case field == "tags":
		return "sessionTags"
	case field == "duration":
		return "durationSeconds"
	case slices.Contains(option.Names(Identity{}), field):
		return field
	}
	return "assumeRoles"
}

// RolePath names a field of one of AssumeRoles in a fault, as in assumeRoles[1].policy.
func RolePath(index int, field string) string {
	return fmt.Sprintf("assumeRoles[%d].%s", index, field)
}

// Flattened returns the identity with a list of one role turned into RoleARN and its options, if they can hold it. Every
// token program has flags for those, and the two spellings then compare as equal.
func (id Identity) Flattened() Identity {
	if len(id.AssumeRoles) != 1 || !id.AssumeRoles[0].FitsFlat() || id.RoleARN != "" || len(id.RoleOptions()) > 0 {
		return id
	}
	flat := id.AssumeRoles[0].Flat()
	flat.Profile, flat.SSOSession, flat.SSOAccount, flat.SSORole = id.Profile, id.SSOSession, id.SSOAccount, id.SSORole
	return flat
}

// RoleARNs lists the roles that are assumed, in order, whether RoleARN or AssumeRoles names them.
func (id Identity) RoleARNs() (arns []string) {
	for _, role := range id.AssumeRoles {
		arns = append(arns, role.RoleARN)
	}
	if id.RoleARN != "" {
		arns = append(arns, id.RoleARN)
	}
	return arns
}

// LastRole returns the ARN of the role that the cluster sees, or "" if none is assumed.
func (id Identity) LastRole() string {
	if arns := id.RoleARNs(); len(arns) > 0 {
		return arns[len(arns)-1]
	}
	return ""
}

func (id Identity) chainFaults() (faults problem.Fields) {
	if len(id.AssumeRoles) > 0 && id.RoleARN != "" {
		faults.Add("assumeRoles", "and a role ARN both say which role signs", "make that role the last in the list, or remove one of the two")
	}
	for i, role := range id.AssumeRoles {
		for _, fault := range role.faults(i > 0) {
			faults.Add(RolePath(i, fault.Path), fault.Cause, fault.Fix)
		}
	}
	return faults
}

func (r AssumeRole) faults(followsARole bool) (faults problem.Fields) {
	if r.RoleARN == "" {
		faults.Add("roleArn", "is required", "give the role's ARN, or remove the item")
	}
	flat, fields := r.Flat(), option.Names(r)
	for _, fault := range flat.roleFaults() {
		fault.Path = fields[slices.IndexFunc(fields, func(field string) bool { return FlatName(field) == fault.Path })]
		faults = append(faults, fault)
	}
	if r.Duration != "" {
		_, err := ParseSeconds(r.Duration)
		faults.AddError("duration", err)
	}
	if followsARole && flat.DurationSeconds > maxChainedSeconds && flat.DurationSeconds <= maxDurationSeconds {
		faults.Add("duration", "is over the hour that STS allows when one role assumes another", "use 1h or less")
	}
	if r.Policy != "" && json.Unmarshal([]byte(r.Policy), new(map[string]any)) != nil {
		faults.Add("policy", "is not a policy document", "give the document as JSON text")
	}
	if len(r.PolicyARNs) > maxPolicyARNs || slices.ContainsFunc(r.PolicyARNs, isNoPolicyARN) {
		faults.Add("policyArns", "is not a list of up to 10 ARNs of IAM policies", "use the form arn:aws:iam::aws:policy/ReadOnlyAccess")
	}
	if slices.ContainsFunc(r.TransitiveTagKeys, r.lacksTag) {
		faults.Add("transitiveTagKeys", "has a key that is not among this role's tags", "add the tag, or remove the key")
	}
	return faults
}

func isNoPolicyARN(text string) bool {
	parsed, err := arn.Parse(text)
	return err != nil || parsed.Service != "iam" || !strings.HasPrefix(parsed.Resource, "policy/")
}

func (r AssumeRole) lacksTag(key string) bool {
	for tag := range r.Tags {
		if strings.EqualFold(tag, key) {
			return false
		}
	}
	return true
}

// ParseSeconds reads the length of a session. Its errors complete the phrase "the option …".
func ParseSeconds(text string) (int, error) {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 || duration%time.Second != 0 {
		return 0, problem.New("is not a whole, positive number of seconds", "write it as 3600, 3600s or 1h")
	}
	return int(duration / time.Second), nil
}
