package awstest

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const stsNamespace = "https://sts.amazonaws.com/doc/2011-06-15/"

func (s *Server) routeSTS(req *request) (operation, bool) {
	op := operation{service: "sts", action: req.call.Params.Get("Action"), refuse: refuseXML}
	switch op.action {
	case "GetCallerIdentity":
		op.answer = getCallerIdentity
	case "AssumeRole":
		op.answer = s.assumeRole
	case "AssumeRoleWithWebIdentity":
		op.service, op.answer = "", s.assumeRoleWithWebIdentity
	}
	return op, op.answer != nil
}

func getCallerIdentity(req *request) reply {
	p := req.caller
	// The token verifier asks for JSON.
	if strings.Contains(req.Header.Get("Accept"), "application/json") {
		return replyJSON(object{"GetCallerIdentityResponse": object{
			"GetCallerIdentityResult": object{"Account": p.account, "Arn": p.ARN, "UserId": p.userID},
		}})
	}
	return replyXML(req, elements("Account", p.account, "Arn", p.ARN, "UserId", p.userID))
}

func (s *Server) assumeRole(req *request) reply {
	params, caller := req.call.Params, req.caller
	role, known := s.roles[params.Get("RoleArn")]
	trusted := role.Trusts == nil || slices.Contains(role.Trusts, cmp.Or(caller.role, caller.ARN))
	code := params.Get("TokenCode")
	if code != "" {
		isShown := code == role.MFACode || slices.Contains(role.LaterMFACodes, code)
		if params.Get("SerialNumber") == "" || !isShown || slices.Contains(caller.usedMFACodes, code) {
			return refuseXML(refusal{http.StatusForbidden, "AccessDenied", "MultiFactorAuthentication failed with invalid MFA one time pass code."})
		}
		caller.usedMFACodes = append(caller.usedMFACodes, code)
	}
	switch {
	case !known, !trusted, !s.permits(caller, "sts:AssumeRole"), code == "" && role.MFACode != "",
		role.ExternalID != "" && role.ExternalID != params.Get("ExternalId"):
		return refuseXML(refusal{http.StatusForbidden, "AccessDenied", denial(caller, "sts:AssumeRole", params.Get("RoleArn"))})
	}
	return s.startSession(req, role)
}

func (s *Server) assumeRoleWithWebIdentity(req *request) reply {
	role := s.roles[req.call.Params.Get("RoleArn")]
	if role.WebIdentityToken == "" || role.WebIdentityToken != req.call.Params.Get("WebIdentityToken") {
		return refuseXML(refusal{http.StatusForbidden, "AccessDenied", "Not authorized to perform sts:AssumeRoleWithWebIdentity"})
	}
	return s.startSession(req, role)
}

func (s *Server) startSession(req *request, role Role) reply {
	invalid := func(message string) reply {
		return refuseXML(refusal{http.StatusBadRequest, "ValidationError", message})
	}
	name := req.call.Params.Get("RoleSessionName")
	seconds, _ := strconv.Atoi(cmp.Or(req.call.Params.Get("DurationSeconds"), "3600"))
	duration := time.Duration(seconds) * time.Second
	switch {
	case len(name) < 2 || len(name) > 64:
		return invalid("Value at 'roleSessionName' failed to satisfy constraint: Member must have length between 2 and 64")
	case duration < 15*time.Minute:
		return invalid("Value at 'durationSeconds' failed to satisfy constraint: Member must have value greater than or equal to 900")
	case duration > cmp.Or(role.MaxSession, 12*time.Hour):
		return invalid("The requested DurationSeconds exceeds the MaxSessionDuration set for this role.")
	case duration > time.Hour && req.caller != nil && req.caller.role != "":
		return invalid("The requested DurationSeconds exceeds the 1 hour session limit for roles assumed by role chaining.")
	}
	p := s.newSession(role.ARN, name, duration)
	keys := elements("AccessKeyId", p.AccessKeyID, "SecretAccessKey", p.SecretAccessKey,
		"SessionToken", p.SessionToken, "Expiration", p.Expires.Format(time.RFC3339))
	user := elements("Arn", p.ARN, "AssumedRoleId", p.userID)
	return replyXML(req, "<Credentials>"+keys+"</Credentials><AssumedRoleUser>"+user+"</AssumedRoleUser>")
}

// elements writes pairs of name and text as XML.
func elements(pairs ...string) string {
	var out strings.Builder
	for pair := range slices.Chunk(pairs, 2) {
		fmt.Fprintf(&out, "<%[1]s>%[2]s</%[1]s>", pair[0], html.EscapeString(pair[1]))
	}
	return out.String()
}

func replyXML(req *request, result string) reply {
	return reply{
		status: http.StatusOK, header: map[string]string{"Content-Type": "text/xml"},
		body: fmt.Appendf(nil, `<%[1]sResponse xmlns=%[2]q><%[1]sResult>%[3]s</%[1]sResult></%[1]sResponse>`, req.call.Action, stsNamespace, result),
	}
}

func refuseXML(r refusal) reply {
	return reply{
		status: r.status, code: r.code, header: map[string]string{"Content-Type": "text/xml"},
		body: fmt.Appendf(nil, `<ErrorResponse xmlns=%q><Error>%s</Error></ErrorResponse>`,
			stsNamespace, elements("Type", "Sender", "Code", r.code, "Message", r.message)),
	}
}
