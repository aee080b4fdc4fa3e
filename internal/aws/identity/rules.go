package identity

import "cmp"

// Rules says whose rules pick the source of credentials where the AWS CLI's and the Go SDK's differ.
type Rules int

const (
	// CLIRules are those of the AWS CLI and of `eksauth eks get-token`. They apply wherever nothing asks for the others.
	CLIRules Rules = iota
	// SDKRules are for standing in for aws-iam-authenticator, as `eksauth token` does.
	SDKRules
)

// TakesAsSet reports whether a variable or a setting that is there counts. To the AWS CLI an empty one does; to the SDK
// it does not.
func (r Rules) TakesAsSet(value string) bool { return value != "" || r == CLIRules }

// SessionToken picks between a token given as a session token and one given by its older name, a security token.
func (r Rules) SessionToken(session, security string) string {
	if r == CLIRules {
		return cmp.Or(security, session)
	}
	return cmp.Or(session, security)
}
