package awstest

import (
	"crypto/rand"
	"net/http"
	"path"
	"strings"
	"time"
)

// logins holds the ways to credentials that are no API of AWS: a container's endpoint, the metadata service, and a
// company's own address for its portal.
type logins struct {
	containers   map[string]string // role ARN by authorization token
	instanceRole string
	current      map[string]*principal // what an endpoint is giving out, by role ARN and session name
	redirects    map[string]string     // where a company's own address leads, by its host
}

const (
	containerPath     = "/container-credentials"
	instanceRolesPath = "/latest/meta-data/iam/security-credentials/"
	metadataToken     = "metadata-session"
)

// AddContainer returns the address and the authorization token at which a pod or task gets sessions of the role.
func (s *Server) AddContainer(roleARN string) (url, authorization string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.URL + containerPath, grant(s.logins.containers, roleARN)
}

// SetInstanceRole makes the stand-in's metadata service, at URL, give out sessions of the role.
func (s *Server) SetInstanceRole(roleARN string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logins.instanceRole = roleARN
}

// AddCompanyAddress makes every page of a host, such as aws.example.com, redirect to target. The proxy serves the host.
func (s *Server) AddCompanyAddress(host, target string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.logins.redirects[host] = target
}

func (s *Server) isCompanyAddress(host string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins.redirects[host] != ""
}

func newLogins() logins {
	return logins{containers: map[string]string{}, current: map[string]*principal{}, redirects: map[string]string{}}
}

// grant makes a new token that stands for a value.
func grant[T any](tokens map[string]T, value T) string {
	token := rand.Text()
	tokens[token] = value
	return token
}

func (s *Server) routeLogins(req *request) (operation, bool) {
	op := operation{refuse: refuseJSON}
	switch p := req.URL.Path; {
	case s.logins.redirects[req.Host] != "":
		op.action, op.answer = "CompanyAddress", func(*request) reply {
			return reply{status: http.StatusFound, header: map[string]string{"Location": s.logins.redirects[req.Host]}}
		}
	case p == containerPath:
		op.action, op.answer = "ContainerCredentials", s.containerCredentials
	case strings.HasPrefix(p, "/latest/"):
		op.action, op.answer = "InstanceMetadata", s.instanceMetadata
	}
	return op, op.answer != nil
}

func (s *Server) containerCredentials(req *request) reply {
	role, known := s.logins.containers[req.Header.Get("Authorization")]
	if !known {
		return refuseJSON(refusal{http.StatusUnauthorized, "AccessDenied", "the authorization token is not valid"})
	}
	return s.endpointCredentials(role, "container")
}

func (s *Server) instanceMetadata(req *request) reply {
	role := s.logins.instanceRole
	switch p := req.URL.Path; {
	case p == "/latest/api/token" && req.Method == http.MethodPut:
		const ttl = "X-Aws-Ec2-Metadata-Token-Ttl-Seconds"
		return reply{status: http.StatusOK, header: map[string]string{ttl: req.Header.Get(ttl)}, body: []byte(metadataToken)}
	case req.Header.Get("X-Aws-Ec2-Metadata-Token") != metadataToken:
		return reply{status: http.StatusUnauthorized, code: "Unauthorized"}
	case p == "/latest/dynamic/instance-identity/document":
		return replyJSON(object{"region": Region, "accountId": Account})
	case role != "" && p == instanceRolesPath:
		return reply{status: http.StatusOK, body: []byte(path.Base(role))}
	case role != "" && p == instanceRolesPath+path.Base(role):
		return s.endpointCredentials(role, "i-0a1b2c3d")
	}
	return reply{status: http.StatusNotFound, code: "NotFound"}
}

// endpointCredentials gives out the same session until it ends, as the real agents do.
func (s *Server) endpointCredentials(role, sessionName string) reply {
	p := s.logins.current[role+sessionName]
	if p == nil || time.Now().After(p.Expires) {
		p = s.newSession(role, sessionName, 6*time.Hour)
		s.logins.current[role+sessionName] = p
	}
	return replyJSON(object{
		"Code": "Success", "AccessKeyId": p.AccessKeyID, "SecretAccessKey": p.SecretAccessKey, "Token": p.SessionToken,
		"Expiration": p.Expires.Format(time.RFC3339),
	})
}
