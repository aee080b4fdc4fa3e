package awstest

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"time"
)

// AnswerAfter returns a handler that does the work of a call at once, such as spending a refresh token, but holds the
// answer back for a time. It calls received, if that is not nil, when the work is done.
func (s *Server) AnswerAfter(delay time.Duration, received func()) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, r)
		if received != nil {
			received()
		}
		select {
		case <-r.Context().Done():
		case <-time.After(delay):
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = w.Write(answer.Body.Bytes())
		}
	})
}
