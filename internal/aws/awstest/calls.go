package awstest

import (
	"net/url"
	"time"
)

// Call is the record of one request.
type Call struct {
	// Action is the API's name for it, such as "AssumeRole" or "DescribeCluster".
	Action string
	// Caller is the ARN that signed it, as GetCallerIdentity gives it; "" if no valid signature was checked.
	Caller string
	// Region is the one in the signature.
	Region string
	Host   string
	// Params holds the query or form, and for EKS the cluster as "name".
	Params url.Values
	// Error is the AWS error code that it was answered with, or "".
	Error string
}

// Calls returns the calls of one action so far, oldest first. The action "" means all of them.
func (s *Server) Calls(action string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	var calls []Call
	for _, call := range s.calls {
		if action == "" || call.Action == action {
			calls = append(calls, call)
		}
	}
	return calls
}

// Count returns how many calls Calls would return.
func (s *Server) Count(action string) int { return len(s.Calls(action)) }

// ResetCalls forgets the calls so far.
func (s *Server) ResetCalls() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = nil
}

// SetLatency makes each call take that much longer, as a distant AWS would. Calls wait side by side.
func (s *Server) SetLatency(latency time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latency = latency
}

func (s *Server) delay() {
	s.mu.Lock()
	latency := s.latency
	s.mu.Unlock()
	time.Sleep(latency)
}

// Fault is a way for a call to go wrong.
type Fault int

const (
	// Throttle answers with the service's rate-limit error.
	Throttle Fault = iota + 1
	// ServerError answers 500.
	ServerError
	// CutShort sends half of the right answer and drops the connection.
	CutShort
	// Hang never answers.
	Hang
)

// Always makes an injected fault last until ClearFaults.
const Always = -1

type injection struct {
	fault Fault
	left  int
}

// Inject makes the next n calls of an action fail, in place of any fault injected for it before.
func (s *Server) Inject(action string, fault Fault, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults[action] = &injection{fault: fault, left: n}
}

// ClearFaults removes every injected fault.
func (s *Server) ClearFaults() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.faults)
}

func (s *Server) takeFault(action string) Fault {
	injected := s.faults[action]
	if injected == nil || injected.left == 0 {
		return 0
	}
	if injected.left > 0 {
		injected.left--
	}
	return injected.fault
}
