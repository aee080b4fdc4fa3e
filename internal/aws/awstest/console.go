package awstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"math/big"
	"net/http"
	"strings"
	"time"
)

const (
	consoleClient   = "arn:aws:signin:::devtools/same-device"
	consoleLifetime = 15 * time.Minute
)

// consoleLogin is a session made by `aws login`. Only the holder of its key can renew it.
type consoleLogin struct {
	role string
	key  *ecdsa.PublicKey
	// mayNotRenew is set if the role lacks signin:CreateOAuth2Token.
	mayNotRenew bool
}

// AddConsoleLogin returns the file that `aws login` would store for someone signed in to the console as the role, with
// keys that end after left. The session's name is "console". Each refresh token works once.
func (s *Server) AddConsoleLogin(roleARN string, left time.Duration) ([]byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.newSession(roleARN, "console", left)
	return replyJSON(object{
		"accessToken": object{
			"accessKeyId": p.AccessKeyID, "secretAccessKey": p.SecretAccessKey, "sessionToken": p.SessionToken,
			"accountId": p.account, "expiresAt": p.Expires.Format(time.RFC3339),
		},
		"tokenType": "aws_sigv4", "clientId": consoleClient, "idToken": rand.Text(),
		"refreshToken": grant(s.consoles, &consoleLogin{role: roleARN, key: &key.PublicKey}),
		"dpopKey":      string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der})),
	}).body, nil
}

// EndConsoleLogins makes every session of `aws login` so far impossible to renew.
func (s *Server) EndConsoleLogins() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.consoles)
}

// DenyConsoleRenewals takes the permission to be renewed from every session of `aws login` so far.
func (s *Server) DenyConsoleRenewals() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, login := range s.consoles {
		login.mayNotRenew = true
	}
}

func (s *Server) routeConsole(req *request) (operation, bool) {
	return operation{action: "CreateOAuth2Token", refuse: refuseJSON, answer: s.renewConsoleLogin}, req.URL.Path == "/v1/token"
}

func (s *Server) renewConsoleLogin(req *request) reply {
	var in oidcInput
	if json.Unmarshal(req.body, &in) != nil || in.ClientID != consoleClient || in.GrantType != "refresh_token" {
		return refuseJSON(refusal{http.StatusBadRequest, "ValidationException", "The request is not valid"})
	}
	login := s.consoles[in.RefreshToken]
	if login == nil || !signedBy(login.key, req.Header.Get("DPoP")) {
		return denyConsole(http.StatusUnauthorized, "TOKEN_EXPIRED", "The refresh token has expired")
	} else if login.mayNotRenew {
		return denyConsole(http.StatusForbidden, "INSUFFICIENT_PERMISSIONS", "The request was denied")
	}
	delete(s.consoles, in.RefreshToken)
	p := s.newSession(login.role, "console", consoleLifetime)
	return replyJSON(object{
		"accessToken": object{"accessKeyId": p.AccessKeyID, "secretAccessKey": p.SecretAccessKey, "sessionToken": p.SessionToken},
		"tokenType":   "aws_sigv4", "expiresIn": int(consoleLifetime.Seconds()), "refreshToken": grant(s.consoles, login),
	})
}

func denyConsole(status int, reason, message string) reply {
	out := refuseJSON(refusal{status: status, code: "AccessDeniedException"})
	out.body = replyJSON(object{"error": reason, "message": message}).body
	return out
}

// signedBy verifies a JWT's ES256 signature.
func signedBy(key *ecdsa.PublicKey, jwt string) bool {
	dot := strings.LastIndex(jwt, ".")
	signature, err := base64.RawURLEncoding.DecodeString(jwt[dot+1:])
	if dot < 0 || err != nil || len(signature) != 64 {
		return false
	}
	digest := sha256.Sum256([]byte(jwt[:dot]))
	return ecdsa.Verify(key, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:]))
}
