package awstest

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

// User is an IAM user.
type User struct {
	Name string
	// Account defaults to the package's Account, and Partition to "aws".
	Account, Partition string
	// Allow lists the permitted actions, such as "sts:AssumeRole" or "eks:*". Nil permits all, empty none.
	Allow []string
}

// Role is an IAM role.
type Role struct {
	// ARN may have a path: arn:aws:iam::111122223333:role/team/deployer.
	ARN string
	// Allow is as for a User, and applies to the role's sessions.
	Allow []string
	// Trusts lists the ARNs of the users and roles that may assume it. Nil trusts everyone, empty nobody.
	Trusts []string
	// ExternalID and MFACode, if set, must come with AssumeRole.
	ExternalID, MFACode string
	// LaterMFACodes are taken as MFACode is. A set of keys can use each code only once.
	LaterMFACodes []string
	// WebIdentityToken is the one token that AssumeRoleWithWebIdentity accepts for the role.
	WebIdentityToken string
	// MaxSession is the longest session that can be asked for. It defaults to 12 hours.
	MaxSession time.Duration
	// Lifetime, if set, is how long sessions really last, so that a test can outlive one.
	Lifetime time.Duration
}

// RoleARN returns the ARN of a role in the default account.
func RoleARN(name string) string { return "arn:aws:iam::" + Account + ":role/" + name }

// Keys are the credentials of a user or a session.
type Keys struct {
	AccessKeyID, SecretAccessKey, SessionToken string
	// Expires is zero for a user's keys.
	Expires time.Time
	// ARN is who they are, as GetCallerIdentity gives it.
	ARN string
}

// Env returns the keys as environment variables.
func (k Keys) Env() []string {
	env := []string{"AWS_ACCESS_KEY_ID=" + k.AccessKeyID, "AWS_SECRET_ACCESS_KEY=" + k.SecretAccessKey}
	if k.SessionToken != "" {
		env = append(env, "AWS_SESSION_TOKEN="+k.SessionToken)
	}
	return env
}

// INI returns the keys as the lines of a profile, without its heading.
func (k Keys) INI() string {
	text := "aws_access_key_id = " + k.AccessKeyID + "\naws_secret_access_key = " + k.SecretAccessKey + "\n"
	if k.SessionToken != "" {
		text += "aws_session_token = " + k.SessionToken + "\n"
	}
	return text
}

// Credentials returns the keys in the SDK's form.
func (k Keys) Credentials() aws.Credentials {
	return aws.Credentials{
		AccessKeyID: k.AccessKeyID, SecretAccessKey: k.SecretAccessKey, SessionToken: k.SessionToken,
		CanExpire: !k.Expires.IsZero(), Expires: k.Expires,
	}
}

// principal is whoever holds one set of keys.
type principal struct {
	Keys
	account, userID string
	role            string   // the role's ARN, for a session
	allow           []string // for a user
	usedMFACodes    []string
}

// AddUser makes a user and returns its keys. Adding a user again gives it a second set.
func (s *Server) AddUser(user User) Keys {
	s.mu.Lock()
	defer s.mu.Unlock()
	account := cmp.Or(user.Account, Account)
	p := &principal{
		Keys: Keys{
			AccessKeyID: randomID("AKIA"), SecretAccessKey: rand.Text(),
			ARN: fmt.Sprintf("arn:%s:iam::%s:user/%s", cmp.Or(user.Partition, "aws"), account, user.Name),
		},
		account: account, userID: randomID("AIDA"), allow: user.Allow,
	}
	s.keys[p.AccessKeyID] = p
	return p.Keys
}

// AddRole makes a role, or replaces the one with that ARN, and returns the ARN.
func (s *Server) AddRole(role Role) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roles[role.ARN] = role
	return role.ARN
}

// AddSession returns keys for a session of a role, as a CI job would hold them. No call is recorded.
func (s *Server) AddSession(roleARN, sessionName string, lifetime time.Duration) Keys {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.newSession(roleARN, sessionName, lifetime).Keys
}

// Revoke makes the stand-in forget a set of keys.
func (s *Server) Revoke(accessKeyID string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.keys, accessKeyID)
}

func (s *Server) newSession(roleARN, name string, lifetime time.Duration) *principal {
	role, _ := arn.Parse(roleARN)
	p := &principal{
		Keys: Keys{
			AccessKeyID: randomID("ASIA"), SecretAccessKey: rand.Text(),
			// Real session tokens are base64, and so need escaping in a URL.
			SessionToken: rand.Text() + "/+" + rand.Text() + "==",
			Expires:      time.Now().Add(cmp.Or(s.roles[roleARN].Lifetime, lifetime)).UTC().Truncate(time.Second),
			// A session's ARN drops the role's path.
			ARN: fmt.Sprintf("arn:%s:sts::%s:assumed-role/%s/%s", role.Partition, role.AccountID, path.Base(role.Resource), name),
		},
		account: role.AccountID, userID: randomID("AROA") + ":" + name, role: roleARN,
	}
	s.keys[p.AccessKeyID] = p
	return p
}

func (s *Server) permits(p *principal, action string) bool {
	allow := p.allow
	if p.role != "" {
		allow = s.roles[p.role].Allow
	}
	service, _, _ := strings.Cut(action, ":")
	return allow == nil || slices.Contains(allow, action) || slices.Contains(allow, service+":*")
}

func denial(p *principal, action, resource string) string {
	return fmt.Sprintf("User: %s is not authorized to perform: %s on resource: %s", p.ARN, action, resource)
}

func randomID(prefix string) string { return prefix + rand.Text()[:16] }
