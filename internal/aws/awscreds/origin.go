package awscreds

import (
	"cmp"
	"fmt"
	"strings"
)

// Kind is a kind of place that credentials start from, before any role is assumed.
type Kind int

// The kinds of Origin.
const (
	ExportedKeys Kind = iota + 1
	StoredKeys
	WebIdentity
	SSOLogin
	ConsoleLogin
	Process
	Container
	Instance
)

// Origin is where an identity.Signer's credentials come from on this machine, once the AWS files have been read.
//
// Origins are compared with ==. Two equal ones sign as the same identity. The zero value stands for no credentials.
type Origin struct {
	Kind Kind
	// Profile is the profile that was asked for, or "default", if its settings chose the credentials. Else it is empty.
	Profile string

	// where names the place that the credentials start from, such as `profile "base"`, for messages.
	where string
	// principal tells apart the identities that one place can stand for: two config files can each have a profile "ops".
	principal string
	// roles holds the ARN of each role that is assumed, on a line of its own, the last role first.
	roles string
	// sessions holds the name of each of those roles' sessions, in the same way.
	sessions string
}

// Find returns where the credentials would come from. It makes no call and runs no program.
func Find(opts Options) (Origin, error) {
	_, src, err := chooseSource(opts)
	if err != nil {
		return Origin{}, err
	}
	return src.Origin, nil
}

// assuming returns the origin of a role that is assumed with this origin's credentials.
func (o Origin) assuming(r role) Origin {
	o.Profile, o.roles, o.sessions = cmp.Or(r.Profile, o.Profile), r.RoleARN+"\n"+o.roles, r.SessionName+"\n"+o.sessions
	return o
}

// inIAM keeps what makes an origin another user or role in IAM. It drops what a session is called, and who named it.
func (o Origin) inIAM() Origin {
	o.Profile, o.sessions = "", ""
	return o
}

// String reads well after "signs with", as in `role arn:aws:iam::111122223333:role/deployer, assumed with the keys in
// profile "ops"`. Origins that differ can read alike, so never compare the text.
func (o Origin) String() string {
	var text string
	for role := range strings.Lines(o.roles) {
		text += fmt.Sprintf("role %s, assumed with ", strings.TrimSpace(role))
	}
	return text + [...]string{
		0:            "no credentials",
		ExportedKeys: "the keys in the environment",
		StoredKeys:   "the keys in ",
		WebIdentity:  "the web identity in ",
		SSOLogin:     "the SSO login of ",
		ConsoleLogin: "the console login of ",
		Process:      "the credential_process of ",
		Container:    "the container's credentials endpoint",
		Instance:     "the EC2 instance's role",
	}[o.Kind] + o.where
}
