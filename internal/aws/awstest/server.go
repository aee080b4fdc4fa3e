// Package awstest is a stand-in for AWS that listens on loopback, for tests, demos and benchmarks.
//
// It serves the few STS, EKS, SSO and credential-endpoint operations that eksauth and its peers call. It recomputes
// every signature with code of its own, so a wrong key, cluster name or host is refused as AWS would refuse it.
// Permissions are plain lists of action names, not IAM policies.
package awstest

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// The account and region of anything that names none.
const (
	Account = "111122223333"
	Region  = "eu-west-1"
)

// Server is one stand-in. It is safe for concurrent use.
type Server struct {
	// URL is the value for AWS_ENDPOINT_URL.
	URL string

	addr    string
	http    *http.Server
	closing chan struct{}
	closed  sync.Once

	mu       sync.Mutex
	proxy    *http.Server
	keys     map[string]*principal // by access key ID
	roles    map[string]Role       // by ARN
	clusters map[string]Cluster    // by ARN
	pageSize int
	logins   logins
	sso      identityCenter
	consoles map[string]*consoleLogin // by refresh token
	latency  time.Duration
	faults   map[string]*injection
	calls    []Call

	rates       map[string]*rate.Limiter // by action
	chooseFault func(Call) Fault
}

// Start starts a stand-in that knows nobody and nothing yet. The caller closes it.
func Start() (*Server, error) {
	listener, err := listen()
	if err != nil {
		return nil, err
	}
	s := &Server{
		URL:      "http://" + listener.Addr().String(),
		addr:     listener.Addr().String(),
		closing:  make(chan struct{}),
		keys:     map[string]*principal{},
		roles:    map[string]Role{},
		clusters: map[string]Cluster{},
		pageSize: 2,
		logins:   newLogins(),
		sso:      newIdentityCenter(),
		consoles: map[string]*consoleLogin{},
		faults:   map[string]*injection{},
		rates:    map[string]*rate.Limiter{},
	}
	s.http = serve(listener, s)
	return s, nil
}

func listen() (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
}

func serve(listener net.Listener, handler http.Handler) *http.Server {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // Serve ends with an error when the server is closed.
	return server
}

// Close stops the stand-in and its proxy, and releases any call that hangs.
func (s *Server) Close() {
	s.closed.Do(func() { close(s.closing) })
	_ = s.http.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.proxy != nil {
		_ = s.proxy.Close()
	}
}

// Env returns the variables that send an AWS client to the stand-in and keep it from the real metadata service.
// They hold no credentials and no region.
func (s *Server) Env() []string {
	return append(s.MetadataOffEnv(), "AWS_ENDPOINT_URL="+s.URL)
}

// MetadataOffEnv is Env without the endpoint. It also names an address, because some programs ignore the off switch.
func (s *Server) MetadataOffEnv() []string {
	return []string{"AWS_EC2_METADATA_DISABLED=true", "AWS_EC2_METADATA_SERVICE_ENDPOINT=" + s.URL}
}

// Transport sends every request to the stand-in whatever its URL, keeping the Host header that was signed.
func (s *Server) Transport() http.RoundTripper {
	return redirect{addr: s.addr, next: &http.Transport{DisableKeepAlives: true}}
}

type redirect struct {
	addr string
	next http.RoundTripper
}

func (d redirect) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Host == "" {
		r.Host = r.URL.Host
	}
	r.URL.Scheme, r.URL.Host = "http", d.addr
	return d.next.RoundTrip(r)
}

// request is a call being answered.
type request struct {
	*http.Request
	body   []byte
	call   Call
	caller *principal // nil unless the operation is signed
	fault  Fault
}

// operation is one API action.
type operation struct {
	// service is the name in the signature's scope, or "" if the action is not signed.
	service string
	action  string
	// answer runs with the server locked.
	answer func(*request) reply
	refuse func(refusal) reply
}

// reply is a complete HTTP answer.
type reply struct {
	status int
	header map[string]string
	body   []byte
	code   string // the AWS error code, if this is a refusal
}

// refusal is an AWS error, before it is put in a protocol's form.
type refusal struct {
	status        int
	code, message string
}

// ServeHTTP answers one call.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	req := &request{Request: r, body: body, call: Call{Host: r.Host, Params: r.URL.Query()}}
	if strings.HasPrefix(r.Header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		req.call.Params, _ = url.ParseQuery(string(body))
	}
	s.delay()
	out, fault := s.handle(req)
	if fault == Hang {
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
		panic(http.ErrAbortHandler)
	}
	for name, value := range out.header {
		w.Header().Set(name, value)
	}
	w.Header().Set("X-Amzn-Requestid", rand.Text())
	w.Header().Set("Content-Length", fmt.Sprint(len(out.body)))
	w.WriteHeader(out.status)
	if fault == CutShort {
		// The server drops a connection on which less than the declared length was written.
		out.body = out.body[:len(out.body)/2]
	}
	_, _ = w.Write(out.body)
}

func (s *Server) handle(req *request) (reply, Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	op := s.route(req)
	req.call.Action = op.action
	var refused *refusal
	if op.service != "" {
		refused = s.authenticate(req, op.service)
	}
	req.fault = s.takeFault(req.call)
	out := s.run(op, req, refused)
	req.call.Error = out.code
	s.calls = append(s.calls, req.call)
	return out, req.fault
}

func (s *Server) run(op operation, req *request, unauthenticated *refusal) reply {
	switch req.fault {
	case Throttle:
		if op.service == "sts" {
			return op.refuse(refusal{http.StatusBadRequest, "Throttling", "Rate exceeded"})
		}
		return op.refuse(refusal{http.StatusTooManyRequests, "TooManyRequestsException", "Too Many Requests"})
	case ServerError:
		return op.refuse(refusal{http.StatusInternalServerError, "InternalFailure", "the request failed inside the service"})
	case Empty:
		return reply{status: http.StatusOK}
	case Foreign:
		return replyJSON(object{"message": "sign in to the company network"})
	case RegionDisabled:
		code := "UnrecognizedClientException"
		if op.service == "sts" {
			code = "InvalidClientTokenId"
		}
		return op.refuse(refusal{http.StatusForbidden, code, "The security token included in the request is invalid."})
	case Hang, CutShort, Incomplete:
	}
	if unauthenticated != nil {
		return op.refuse(*unauthenticated)
	}
	return op.answer(req)
}

func (s *Server) route(req *request) operation {
	for _, route := range []func(*request) (operation, bool){
		s.routeSTS,
		s.routeEKS,
		s.routeLogins,
		s.routeSSO,
		s.routeOIDC,
		s.routeConsole,
	} {
		if op, ok := route(req); ok {
			return op
		}
	}
	return operation{action: "Unknown", refuse: refuseJSON, answer: func(*request) reply {
		return refuseJSON(refusal{http.StatusNotFound, "UnknownOperationException", req.Method + " " + req.URL.Path})
	}}
}
