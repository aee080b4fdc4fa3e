package awscreds

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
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

// SourceOf returns where a signer would get its credentials on this machine, before the roles that it names itself. It
// makes no call and runs no program. It returns the zero Origin if the signer has no credentials here, or if a wrapper
// may give it any.
func SourceOf(signer identity.Signer) Origin {
	id := identity.Identity{Profile: signer.Profile, SSOSession: signer.SSOSession, SSOAccount: signer.SSOAccount, SSORole: signer.SSORole}
	s, err := loadSettings(Options{Identity: id, Rules: signer.Rules, Env: signer.Env()})
	if err != nil || signer.Wrapper != "" {
		return Origin{}
	}
	return s.originBy(signer.Rules)
}

// originBy returns the origin that a set of rules picks from these settings, or the zero value if it finds none.
func (s settings) originBy(rules identity.Rules) Origin {
	s.Rules, s.signer.Rules, s.Warn = rules, rules, func(string) {} // Signing gives the same warnings.
	src, err := s.baseSource()
	if err != nil || src.isLastResort && s.metadataOff() {
		return Origin{}
	}
	return src.Origin
}

// DiffersFrom reports whether both origins have credentials, and these come from different sources. One key is one
// source wherever it is kept, and what a session is called does not count.
func (o Origin) DiffersFrom(other Origin) bool {
	return o.Kind != 0 && other.Kind != 0 && o.inIAM() != other.inIAM()
}

// inIAM keeps what makes an origin another user or role in IAM.
func (o Origin) inIAM() Origin {
	if o.Kind == ExportedKeys || o.Kind == StoredKeys {
		o.Kind, o.where = StoredKeys, ""
	}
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
