package awscreds

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
)

// loginUser is a profile that uses an SSO login, itself or through source_profile.
type loginUser struct {
	awsprofile.Profile
	portal sso.Portal
}

// loginUsers lists those profiles by name, and leaves out any with a fault. Their portals can make no call.
func loginUsers(opts Options) (users []loginUser) {
	s := newSettings(opts)
	s.files, _ = s.readFiles() // The caller has just read them without a fault.
	for _, name := range s.files.ProfileNames() {
		profile, _ := s.files.Profile(name)
		if portal, found, err := s.portalBehind(profile); found && err == nil {
			users = append(users, loginUser{profile, portal})
		}
	}
	return users
}

// OtherLogin is a login that some profiles keep apart from a given one, although both are to the same portal.
type OtherLogin struct {
	// Profile is the first profile that uses it.
	Profile string
	// IsStored is set if it has been made, and IsLive if it has not expired or can be renewed.
	IsStored, IsLive bool
}

// OtherLogins lists the other logins to a portal, which may have several addresses. A login is stored under its
// session's name or, for a profile with no session, under the sso_start_url as it is spelled.
func OtherLogins(opts Options, login sso.Portal, otherAddresses ...string) (others []OtherLogin) {
	seen := map[string]bool{login.Name(): true}
	for _, user := range loginUsers(opts) {
		for _, address := range append(otherAddresses, login.StartURL) {
			if !seen[user.portal.Name()] && sso.SamePortal(user.portal.StartURL, address) {
				seen[user.portal.Name()] = true
				_, err := user.portal.StoredToken()
				others = append(others, OtherLogin{Profile: user.Name, IsStored: err == nil, IsLive: user.portal.SeemsLive()})
			}
		}
	}
	return others
}
