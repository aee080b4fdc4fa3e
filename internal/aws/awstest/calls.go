package awstest

import (
	"net/url"
	"time"

	"golang.org/x/time/rate"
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
	// Empty answers 200 with no body.
	Empty
	// Foreign answers 200 with JSON that is not from AWS, as a proxy may.
	Foreign
	// Incomplete leaves the first item out of a listing's page, as AWS does when the list shifts between two pages.
	Incomplete
	// RegionDisabled answers as a region does that the account has not enabled.
	RegionDisabled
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

// InjectFunc has choose pick the fault, or 0, of each call that Inject has none for. It is given the call's Caller and
// Region too. It runs with the stand-in locked, so it must not call the stand-in's methods.
func (s *Server) InjectFunc(choose func(Call) Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chooseFault = choose
}

// SetRate throttles the actions once they pass so many calls a second between them. A second's worth may come at once.
func (s *Server) SetRate(perSecond int, actions ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	limiter := rate.NewLimiter(rate.Limit(perSecond), perSecond)
	for _, action := range actions {
		s.rates[action] = limiter
	}
}

// ClearFaults removes every injected fault, and every limit on the rate.
func (s *Server) ClearFaults() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.faults)
	clear(s.rates)
	s.chooseFault = nil
}

func (s *Server) takeFault(call Call) Fault {
	if limiter := s.rates[call.Action]; limiter != nil && !limiter.Allow() {
		return Throttle
	}
	if injected := s.faults[call.Action]; injected != nil && injected.left != 0 {
		if injected.left > 0 {
			injected.left--
		}
		return injected.fault
	}
	if s.chooseFault != nil {
		return s.chooseFault(call)
	}
	return 0
}
