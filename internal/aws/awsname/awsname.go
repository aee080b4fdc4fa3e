// Package awsname parses and checks the names that AWS gives things: regions, clusters, roles and profiles.
package awsname

import (
	"strings"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Punctuation is what IAM allows in a name beside letters and digits.
const Punctuation = "_+=,.@-"

// ClusterRef is a cluster's name, with what its ARN adds if it was given as one.
type ClusterRef struct {
	Name                            string
	ARN, Partition, Region, Account string
}

// ParseClusterRef parses a cluster's name or ARN.
func ParseClusterRef(text string) (ClusterRef, error) {
	if !strings.HasPrefix(text, "arn:") {
		if !IsClusterName(text) {
			return ClusterRef{}, problem.New("is not the name or ARN of an EKS cluster",
				`a name is 1 to 100 letters, digits, "-" and "_", and starts with a letter or digit`)
		}
		return ClusterRef{Name: text}, nil
	}
	parsed, err := arn.Parse(text)
	name, isCluster := strings.CutPrefix(parsed.Resource, "cluster/")
	if err != nil || parsed.Service != "eks" || !isCluster || !IsClusterName(name) ||
		CheckRegion(parsed.Region) != nil || !isAccount(parsed.Partition, parsed.AccountID) {
		return ClusterRef{}, problem.New("is not the ARN of an EKS cluster",
			"use the form arn:aws:eks:eu-west-1:111122223333:cluster/NAME, or the name alone")
	}
	return ClusterRef{Name: name, ARN: text, Partition: parsed.Partition, Region: parsed.Region, Account: parsed.AccountID}, nil
}

// IsClusterName reports whether EKS would take text for a cluster's name.
func IsClusterName(text string) bool {
	return len(text) <= 100 && ascii.MadeOf(text, ascii.Alphanumeric+"-_") && ascii.MadeOf(text[:1], ascii.Alphanumeric)
}

// CheckRegion refuses text that does not have a region's shape. There is no list of regions, so new
// ones just work.
func CheckRegion(text string) error {
	parts := strings.Split(text, "-")
	last := len(parts) - 1
	valid := len(parts) >= 3 && ascii.MadeOf(parts[last], ascii.Digits)
	for _, part := range parts[:last] {
		valid = valid && ascii.MadeOf(part, ascii.Lower)
	}
	if !valid {
		return problem.New("is not an AWS region", "use a region's code, in lower case, such as eu-west-1 or us-gov-west-1")
	}
	return nil
}

// ClusterRegion returns the region in a cluster's ARN, or "" for any other text.
func ClusterRegion(text string) string {
	ref, _ := ParseClusterRef(text)
	return ref.Region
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
	if err == nil && parsed.Service == "sts" && SessionRole(parsed) != "" {
		return Role{}, problem.New("is the ARN of a role's session, not of the role", form)
	}
	name := parsed.Resource[strings.LastIndex(parsed.Resource, "/")+1:]
	if err != nil || parsed.Service != "iam" || parsed.Region != "" || !isAccount(parsed.Partition, parsed.AccountID) ||
		!strings.HasPrefix(parsed.Resource, "role/") || !ascii.IsWord(name, 1, 64, Punctuation) ||
		!ascii.IsVisible(parsed.Resource) {
		return Role{}, problem.New("is not the ARN of an IAM role", form)
	}
	return Role{Partition: parsed.Partition, Account: parsed.AccountID, Name: name}, nil
}

// SessionRole returns the name of the role that an STS caller is a session of, or "" for any other caller.
func SessionRole(caller arn.ARN) string {
	session, isRole := strings.CutPrefix(caller.Resource, "assumed-role/")
	if !isRole {
		return ""
	}
	name, _, _ := strings.Cut(session, "/")
	return name
}

// IsSessionOf reports whether an STS caller is a session of the role that has this ARN. A session's ARN drops the role's
// path, so the two match by account and name. IAM keeps that name unique, whatever its path and letter case.
func IsSessionOf(caller arn.ARN, roleARN string) bool {
	role, err := ParseRole(roleARN)
	return err == nil && role.Partition == caller.Partition && role.Account == caller.AccountID && strings.EqualFold(role.Name, SessionRole(caller))
}

// isAccount reports whether the partition and account of an ARN are well formed.
func isAccount(partition, account string) bool {
	return strings.HasPrefix(partition, "aws") && ascii.IsWord(partition, 3, 32, "-") && IsAccountID(account)
}

// IsAccountID reports whether text is an account's 12 digits.
func IsAccountID(text string) bool { return len(text) == 12 && ascii.MadeOf(text, ascii.Digits) }

// CheckProfile refuses a profile name that a token program would misread.
func CheckProfile(name string) error {
	if strings.HasPrefix(name, "-") || strings.TrimSpace(name) != name || strings.ContainsFunc(name, unicode.IsControl) {
		return problem.New(`starts with "-", or has a control character or space around it`,
			"give the profile's name as it stands in the AWS config file")
	}
	return nil
}
