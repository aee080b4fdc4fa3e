package awstest

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"testing"
)

// InMemory serves handler until the test ends, and returns an option that makes a transport reach it with no socket.
// Call it inside a synctest bubble, whose clock a socket would hold up. The transport skips TLS.
func InMemory(tb testing.TB, handler http.Handler) func(*http.Transport) {
	listener := &pipeListener{conns: make(chan net.Conn), closed: make(chan struct{})}
	server := serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A pipe has no buffer, so an answer that came before the whole request was read would break the client's write.
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}))
	tb.Cleanup(func() { _ = server.Close() })
	return func(transport *http.Transport) {
		transport.Proxy, transport.DisableKeepAlives = nil, true
		transport.DialContext, transport.DialTLSContext = listener.dial, listener.dial
	}
}

type pipeListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.conns <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }
