package awstest

import (
	"crypto/sha1"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The settings of the stand-in's IAM Identity Center. It takes any others too.
const (
	StartURL  = "https://example.awsapps.com/start"
	SSORegion = "us-east-1"
)

// SSOSessionINI returns an sso-session section for the stand-in.
func SSOSessionINI(name string) string {
	return "[sso-session " + name + "]\nsso_start_url = " + StartURL + "\nsso_region = " + SSORegion + "\n"
}

// identityCenter holds the people of IAM Identity Center, and all that was issued to them.
type identityCenter struct {
	// user is who sits at the browser.
	user         *ssoUser
	answer       Answer
	accountNames map[string]string
	access       map[string]*ssoLogin // by access token
	refresh      map[string]*ssoLogin // by refresh token
	clients      map[string]*oidcClient
	codes        map[string]codeGrant
	devices      map[string]*deviceGrant
	secrets      []string
}

// ssoUser holds the ARNs of a person's roles. The portal names a role by its account and the last part of its ARN.
type ssoUser struct{ roles []string }

type ssoLogin struct {
	user *ssoUser
	// client is "" for a login that a test made without the browser. Any client may renew that, again and again.
	client string
	ended  bool
}

func newIdentityCenter() identityCenter {
	return identityCenter{
		user: &ssoUser{}, accountNames: map[string]string{}, access: map[string]*ssoLogin{}, refresh: map[string]*ssoLogin{},
		clients: map[string]*oidcClient{}, codes: map[string]codeGrant{}, devices: map[string]*deviceGrant{},
	}
}

func (c *identityCenter) keepSecret(secret string) string {
	c.secrets = append(c.secrets, secret)
	return secret
}

// SetSSORoles sets the roles of the user who signs in by Browse or StoreSSOLogin. Logins already made follow.
func (s *Server) SetSSORoles(roleARNs ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sso.user.roles = slices.Clone(roleARNs)
}

// SetAccountName sets the name that the portal shows for an account, in place of "account-ID".
func (s *Server) SetAccountName(account, name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sso.accountNames[account] = name
}

// AddSSOLogin returns the tokens that `aws sso login` would store for a new user, who may use the roles.
func (s *Server) AddSSOLogin(roleARNs ...string) (accessToken, refreshToken string) {
	return s.addSSOLogin(&ssoUser{roles: roleARNs})
}

func (s *Server) addSSOLogin(user *ssoUser) (accessToken, refreshToken string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	login := &ssoLogin{user: user}
	return s.sso.keepSecret(grant(s.sso.access, login)), s.sso.keepSecret(grant(s.sso.refresh, login))
}

// StoreSSOLogin leaves under home what `aws sso login` would for the user of SetSSORoles, and returns the file's path.
// The name is the session's, or else the start URL. The file says that the access token ends after left.
func (s *Server) StoreSSOLogin(home, name string, left time.Duration) (string, error) {
	access, refresh := s.addSSOLogin(s.sso.user)
	file := SSOLoginPath(home, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", err
	}
	return file, os.WriteFile(file, replyJSON(object{
		"startUrl": StartURL, "region": SSORegion, "accessToken": access, "expiresAt": timeFromNow(left), "refreshToken": refresh,
		"clientId": "client", "clientSecret": "client-secret", "registrationExpiresAt": timeFromNow(clientLifetime),
	}).body, 0o600)
}

// SSOLoginPath returns the file in which the AWS CLI stores the login of a session, or else of a start URL.
func SSOLoginPath(home, name string) string {
	return filepath.Join(home, ".aws", "sso", "cache", fmt.Sprintf("%x.json", sha1.Sum([]byte(name))))
}

func timeFromNow(d time.Duration) string { return time.Now().Add(d).UTC().Format(time.RFC3339) }

// EndSSOLogins ends every login so far, as an administrator can. None can be used or renewed.
func (s *Server) EndSSOLogins() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, login := range s.sso.access {
		login.ended = true
	}
}

// SSOSecrets returns every access token, refresh token, client secret and device code issued so far.
func (s *Server) SSOSecrets() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.sso.secrets)
}

func (s *Server) routeSSO(req *request) (operation, bool) {
	var action string
	var answer func(*request, *ssoLogin) reply
	switch req.Method + " " + req.URL.Path {
	case "GET /federation/credentials":
		action, answer = "GetRoleCredentials", s.getRoleCredentials
	case "GET /assignment/accounts":
		action, answer = "ListAccounts", s.listAccounts
	case "GET /assignment/roles":
		action, answer = "ListAccountRoles", s.listAccountRoles
	case "POST /logout":
		action, answer = "Logout", logout
	}
	return operation{action: action, refuse: refuseJSON, answer: func(req *request) reply {
		login := s.sso.access[req.Header.Get("X-Amz-Sso_bearer_token")]
		if login == nil || login.ended {
			return refuseJSON(refusal{http.StatusUnauthorized, "UnauthorizedException", "Session token not found or invalid"})
		}
		return answer(req, login)
	}}, answer != nil
}

func accountOf(roleARN string) string {
	_, rest, _ := strings.Cut(roleARN, ":iam::") // This runs for each of thousands of roles at each call.
	account, _, _ := strings.Cut(rest, ":")
	return account
}

func (s *Server) getRoleCredentials(req *request, login *ssoLogin) reply {
	for _, role := range login.user.roles {
		if accountOf(role) == req.call.Params.Get("account_id") && path.Base(role) == req.call.Params.Get("role_name") {
			p := s.newSession(role, "sso-user", time.Hour)
			return replyJSON(object{"roleCredentials": object{
				"accessKeyId": p.AccessKeyID, "secretAccessKey": p.SecretAccessKey, "sessionToken": p.SessionToken,
				"expiration": p.Expires.UnixMilli(),
			}})
		}
	}
	return refuseJSON(refusal{http.StatusForbidden, "ForbiddenException", "No access"})
}

func (s *Server) listAccounts(req *request, login *ssoLogin) reply {
	names := map[string]string{}
	for _, role := range login.user.roles {
		names[accountOf(role)] = "account-" + accountOf(role)
	}
	var accounts []any
	// AWS promises no order, so this one is not the order that a client would want.
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(names))) {
		name, named := s.sso.accountNames[id]
		if !named {
			name = names[id]
		}
		accounts = append(accounts, object{"accountId": id, "accountName": name, "emailAddress": id + "@example.com"})
	}
	return s.page(req, "accountList", accounts)
}

func (s *Server) listAccountRoles(req *request, login *ssoLogin) reply {
	var roles []any
	for _, role := range login.user.roles {
		if account := accountOf(role); account == req.call.Params.Get("account_id") {
			roles = append(roles, object{"accountId": account, "roleName": path.Base(role)})
		}
	}
	return s.page(req, "roleList", roles)
}

func logout(_ *request, login *ssoLogin) reply {
	login.ended = true
	return replyJSON(object{})
}
