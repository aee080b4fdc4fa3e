package awstest

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	clientLifetime  = 90 * 24 * time.Hour
	deviceGrantType = "urn:ietf:params:oauth:grant-type:device_code"
	// pollInterval is the shortest that the protocol can state. A slow_down adds slowDownStep (RFC 8628, 3.5).
	pollInterval = time.Second
	slowDownStep = 5 * time.Second
)

// Answer is what becomes of a login in the browser.
type Answer int

const (
	// Approve is the default.
	Approve Answer = iota
	// Deny is the user's refusal.
	Deny
	// Expire lets the code lapse before it is used.
	Expire
	// WrongState approves, but sends back the state of another login.
	WrongState
	// SlowDown approves, but answers a device's first poll with slow_down.
	SlowDown
)

// SetAnswer decides what becomes of logins from now on.
func (s *Server) SetAnswer(answer Answer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sso.answer = answer
}

// Browse does what the user's browser would with the address that a login printed, and returns the last page. The
// address goes to the stand-in whatever its host; only a redirect to loopback is followed.
func (s *Server) Browse(ctx context.Context, address string) (string, error) {
	transport := s.Transport()
	for {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return "", err
		}
		resp, err := transport.RoundTrip(req)
		if err != nil {
			return "", err
		}
		page, err := io.ReadAll(resp.Body)
		_ = resp.Body.Close()
		if address = resp.Header.Get("Location"); strings.HasPrefix(address, "http://127.0.0.1:") {
			transport = &http.Transport{DisableKeepAlives: true}
			continue
		}
		if err == nil && resp.StatusCode != http.StatusOK {
			err = fmt.Errorf("%s: %s", resp.Status, page)
		}
		return string(page), err
	}
}

// oidcClient is the input of RegisterClient, and the secret given for it.
type oidcClient struct {
	ClientName, ClientType, IssuerURL string
	Scopes, RedirectURIs, GrantTypes  []string

	secret string
}

// oidcInput is the input of the calls that a registered client makes.
type oidcInput struct {
	ClientID, ClientSecret, StartURL                                     string
	GrantType, DeviceCode, Code, CodeVerifier, RedirectURI, RefreshToken string
}

type codeGrant struct {
	client, redirectURI, challenge string
	expired                        bool
}

type deviceGrant struct {
	client, userCode string
	visited          bool
	interval         time.Duration
	polled           time.Time
}

func (s *Server) routeOIDC(req *request) (operation, bool) {
	op := operation{refuse: refuseJSON}
	switch req.Method + " " + req.URL.Path {
	case "POST /client/register":
		op.action, op.answer = "RegisterClient", s.registerClient
	case "POST /device_authorization":
		op.action, op.answer = "StartDeviceAuthorization", s.startDeviceAuthorization
	case "POST /token":
		op.action, op.answer = "CreateToken", s.createToken
	case "GET /authorize":
		op.action, op.answer = "Authorize", s.authorize
	case "GET /device":
		op.action, op.answer = "VerifyDevice", s.verifyDevice
	}
	return op, op.answer != nil
}

// refuseOIDC gives an error both its name in the API and its code in OAuth.
func refuseOIDC(name, code string) reply {
	out := replyJSON(object{"error": code, "error_description": strings.ReplaceAll(code, "_", " ")})
	out.status, out.code, out.header["X-Amzn-Errortype"] = http.StatusBadRequest, name, name
	if code == "invalid_client" {
		out.status = http.StatusUnauthorized
	}
	return out
}

func invalidRequest() reply { return refuseOIDC("InvalidRequestException", "invalid_request") }
func invalidClient() reply  { return refuseOIDC("InvalidClientException", "invalid_client") }
func invalidGrant() reply   { return refuseOIDC("InvalidGrantException", "invalid_grant") }
func expiredToken() reply   { return refuseOIDC("ExpiredTokenException", "expired_token") }

func (s *Server) registerClient(req *request) reply {
	client := new(oidcClient)
	if json.Unmarshal(req.body, client) != nil || client.ClientName == "" || client.ClientType != "public" {
		return invalidRequest()
	}
	if slices.Contains(client.GrantTypes, "authorization_code") &&
		(!strings.HasPrefix(client.IssuerURL, "https://") || len(client.RedirectURIs) == 0 || len(client.Scopes) == 0) {
		return invalidRequest()
	}
	req.call.Params = url.Values{"scopes": client.Scopes, "grantTypes": client.GrantTypes, "redirectUris": client.RedirectURIs, "issuerUrl": {client.IssuerURL}}
	client.secret = s.sso.keepSecret(rand.Text())
	return replyJSON(object{
		"clientId": grant(s.sso.clients, client), "clientSecret": client.secret,
		"clientIdIssuedAt": time.Now().Unix(), "clientSecretExpiresAt": time.Now().Add(clientLifetime).Unix(),
	})
}

// readOIDCInput also reports whether the caller proved to be a registered client.
func (s *Server) readOIDCInput(req *request) (in oidcInput, registered bool) {
	err := json.Unmarshal(req.body, &in)
	client := s.sso.clients[in.ClientID]
	return in, err == nil && client != nil && client.secret == in.ClientSecret
}

// authorize is the page of the flow with a redirect. A loopback address matches with any port (RFC 8252, 7.3).
func (s *Server) authorize(req *request) reply {
	query := req.call.Params
	client := s.sso.clients[query.Get("client_id")]
	back, err := url.Parse(query.Get("redirect_uri"))
	if err != nil || client == nil || !slices.Contains(client.GrantTypes, "authorization_code") ||
		back.Hostname() != "127.0.0.1" || !slices.Contains(client.RedirectURIs, back.Scheme+"://"+back.Hostname()+back.Path) ||
		query.Get("response_type") != "code" || query.Get("scopes") != strings.Join(client.Scopes, " ") ||
		query.Get("state") == "" || query.Get("code_challenge_method") != "S256" || query.Get("code_challenge") == "" {
		return invalidRequest()
	}
	result := url.Values{"state": {query.Get("state")}}
	if s.sso.answer == WrongState {
		result.Set("state", rand.Text())
	}
	if s.sso.answer == Deny {
		result.Set("error", "access_denied")
	} else {
		result.Set("code", grant(s.sso.codes, codeGrant{query.Get("client_id"), back.String(), query.Get("code_challenge"), s.sso.answer == Expire}))
	}
	back.RawQuery = result.Encode()
	return reply{status: http.StatusFound, header: map[string]string{"Location": back.String()}}
}

func (s *Server) startDeviceAuthorization(req *request) reply {
	in, registered := s.readOIDCInput(req)
	if !registered {
		return invalidClient()
	} else if !strings.HasPrefix(in.StartURL, "https://") {
		return invalidRequest()
	}
	device := &deviceGrant{client: in.ClientID, userCode: rand.Text()[:4] + "-" + rand.Text()[:4], interval: pollInterval}
	return replyJSON(object{
		"deviceCode": s.sso.keepSecret(grant(s.sso.devices, device)), "userCode": device.userCode,
		"verificationUri": s.URL + "/device", "verificationUriComplete": s.URL + "/device?user_code=" + device.userCode,
		"expiresIn": 600, "interval": int(pollInterval.Seconds()),
	})
}

// verifyDevice is the page of the device flow.
func (s *Server) verifyDevice(req *request) reply {
	for _, device := range s.sso.devices {
		if device.userCode == req.call.Params.Get("user_code") {
			device.visited = true
			return replyJSON(object{})
		}
	}
	return invalidRequest()
}

func (s *Server) createToken(req *request) reply {
	in, registered := s.readOIDCInput(req)
	req.call.Params = url.Values{"grantType": {in.GrantType}}
	switch login := s.sso.refresh[in.RefreshToken]; {
	case in.GrantType == "refresh_token" && (login == nil || login.ended):
		return invalidGrant()
	case !registered && (in.GrantType != "refresh_token" || login.client != ""):
		return invalidClient()
	case in.GrantType == "refresh_token" && login.client != "" && login.client != in.ClientID:
		return invalidGrant()
	case in.GrantType == "refresh_token":
		// A refresh token works once, so a client that loses the next one is found out.
		delete(s.sso.refresh, in.RefreshToken)
		return s.issueTokens(login, s.sso.keepSecret(grant(s.sso.refresh, login)))
	case in.GrantType == "authorization_code":
		return s.redeemCode(in)
	case in.GrantType == deviceGrantType:
		return s.pollDevice(in)
	}
	return refuseOIDC("UnsupportedGrantTypeException", "unsupported_grant_type")
}

// redeemCode verifies the PKCE challenge (RFC 7636, 4.1 and 4.6).
func (s *Server) redeemCode(in oidcInput) reply {
	code := s.sso.codes[in.Code]
	delete(s.sso.codes, in.Code)
	digest := sha256.Sum256([]byte(in.CodeVerifier))
	switch {
	case code.client != in.ClientID, code.redirectURI != in.RedirectURI, len(in.CodeVerifier) < 43, len(in.CodeVerifier) > 128,
		code.challenge != base64.RawURLEncoding.EncodeToString(digest[:]):
		return invalidGrant()
	case code.expired:
		return expiredToken()
	}
	return s.startLogin(in.ClientID)
}

func (s *Server) pollDevice(in oidcInput) reply {
	device := s.sso.devices[in.DeviceCode]
	if device == nil || device.client != in.ClientID {
		return invalidGrant()
	}
	previous := device.polled
	device.polled = time.Now()
	switch {
	case s.sso.answer == SlowDown && (previous.IsZero() || time.Since(previous) < device.interval):
		device.interval += slowDownStep
		return refuseOIDC("SlowDownException", "slow_down")
	case !device.visited:
		return refuseOIDC("AuthorizationPendingException", "authorization_pending")
	case s.sso.answer == Deny:
		return refuseOIDC("AccessDeniedException", "access_denied")
	case s.sso.answer == Expire:
		return expiredToken()
	}
	delete(s.sso.devices, in.DeviceCode)
	return s.startLogin(in.ClientID)
}

// startLogin gives a refresh token only to a client that registered with scopes.
func (s *Server) startLogin(client string) reply {
	login := &ssoLogin{user: s.sso.user, client: client}
	if len(s.sso.clients[client].Scopes) == 0 {
		return s.issueTokens(login, "")
	}
	return s.issueTokens(login, s.sso.keepSecret(grant(s.sso.refresh, login)))
}

func (s *Server) issueTokens(login *ssoLogin, refreshToken string) reply {
	out := object{"accessToken": s.sso.keepSecret(grant(s.sso.access, login)), "tokenType": "Bearer", "expiresIn": 3600}
	if refreshToken != "" {
		out["refreshToken"] = refreshToken
	}
	return replyJSON(out)
}
