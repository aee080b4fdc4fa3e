package sso

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ssooidc"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// AWS takes no other redirect from a public client. It is registered with no port, and used with any.
const (
	callbackHost = "127.0.0.1"
	callbackPath = "/oauth/callback"
)

// redirectFlow is OAuth's authorization code flow with PKCE (RFC 7636), through a browser on this machine.
func (p Portal) redirectFlow(ctx context.Context, client *ssooidc.Client, issuer string, ask func(Approval)) (stored, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", callbackHost+":0")
	if err != nil {
		return stored{}, problem.WithHint(fmt.Errorf("listening for the browser: %w", err), "add --use-device-code")
	}
	defer listener.Close()
	r, out, err := p.register(ctx, client, ssooidc.RegisterClientInput{
		GrantTypes: []string{"authorization_code", "refresh_token"}, IssuerUrl: &issuer,
		RedirectUris: []string{"http://" + callbackHost + callbackPath},
	})
	if err != nil {
		return stored{}, err
	}
	redirect, state, verifier := "http://"+listener.Addr().String()+callbackPath, rand.Text(), rand.Text()+rand.Text()
	challenge := sha256.Sum256([]byte(verifier))
	// The page is no operation of the API, but is on the same host.
	endpoint := awsmiddleware.GetRawResponse(out.ResultMetadata).(*smithyhttp.Response).Request.URL
	page := url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: "/authorize", RawQuery: url.Values{
		"response_type": {"code"}, "client_id": {r.ClientID}, "redirect_uri": {redirect}, "state": {state},
		"scopes":                {strings.Join(p.scopes(), " ")},
		"code_challenge_method": {"S256"}, "code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])},
	}.Encode()}

	callbacks, stop := serveCallback(listener, func(query url.Values) error { return p.checkCallback(query, state) })
	defer stop()
	ask(Approval{Address: page.String()})
	select {
	case <-ctx.Done():
		return stored{}, ctx.Err()
	case back := <-callbacks:
		if back.err != nil {
			return stored{}, back.err
		}
		return outlastOutage(ctx, func() (stored, error) {
			return p.createToken(ctx, client, r, ssooidc.CreateTokenInput{
				GrantType: new("authorization_code"), Code: &back.code, CodeVerifier: &verifier, RedirectUri: &redirect,
			})
		})
	}
}

func (p Portal) checkCallback(query url.Values, state string) error {
	switch fault := query.Get("error"); {
	case query.Get("state") != state && (query.Has("state") || fault == ""):
		return problem.WithHint(fmt.Errorf("the browser's answer is not for %s: its state differs", p),
			"run `%s` again, and open only the address that it prints", p.LoginCommand)
	case fault == "access_denied":
		return denied(printable(query.Get("error_description")))
	case fault != "":
		return problem.WithHint(fmt.Errorf("AWS refused %s: %.200q", p, strings.TrimSpace(fault+" "+query.Get("error_description"))),
			"check sso_start_url, sso_region and sso_registration_scopes")
	}
	return nil
}

// callback is the browser's return.
type callback struct {
	code string
	err  error
}

// serveCallback delivers the first return of the browser. Other requests, such as one for an icon, end nothing.
func serveCallback(listener net.Listener, check func(url.Values) error) (first <-chan callback, stop func()) {
	callbacks := make(chan callback, 1)
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		if r.URL.Path != callbackPath || query.Get("code")+query.Get("error") == "" {
			http.NotFound(w, r)
			return
		}
		back, text := callback{query.Get("code"), check(query)}, "The login was approved. You can close this page.\n"
		if back.err != nil {
			text = "The login failed. The terminal says why.\n"
		}
		// The page is sent whole before the server can be stopped.
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Content-Length", fmt.Sprint(len(text)))
		_, _ = fmt.Fprint(w, text)
		_ = http.NewResponseController(w).Flush()
		select {
		case callbacks <- back:
		default:
		}
	})}
	go func() { _ = server.Serve(listener) }() // Serve ends with an error when the server is closed.
	return callbacks, func() { _ = server.Close() }
}
