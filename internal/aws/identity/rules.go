package identity

// Rules says whose rules pick the source of credentials where the AWS CLI's and the Go SDK's differ.
type Rules int

const (
	// SDKRules are those of aws-iam-authenticator and of `eksauth token`.
	SDKRules Rules = iota
	// CLIRules are those of the AWS CLI and of `eksauth eks get-token`.
	CLIRules
)
