package awstest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// signatureWindow is how far a request's date may be from now. STS gives a presigned GetCallerIdentity the same,
// whatever its X-Amz-Expires says.
const signatureWindow = 15 * time.Minute

// claim is what a request says about its own signature.
type claim struct {
	keyID, scope, signedHeaders, signature, date, sessionToken string
}

func readClaim(r *http.Request) claim {
	var c claim
	if query := r.URL.Query(); query.Has("X-Amz-Signature") {
		c.keyID, c.scope, _ = strings.Cut(query.Get("X-Amz-Credential"), "/")
		c.signedHeaders, c.signature = query.Get("X-Amz-SignedHeaders"), query.Get("X-Amz-Signature")
		c.date, c.sessionToken = query.Get("X-Amz-Date"), query.Get("X-Amz-Security-Token")
		return c
	}
	for part := range strings.SplitSeq(strings.TrimPrefix(r.Header.Get("Authorization"), "AWS4-HMAC-SHA256"), ",") {
		switch name, value, _ := strings.Cut(strings.TrimSpace(part), "="); name {
		case "Credential":
			c.keyID, c.scope, _ = strings.Cut(value, "/")
		case "SignedHeaders":
			c.signedHeaders = value
		case "Signature":
			c.signature = value
		}
	}
	c.date, c.sessionToken = r.Header.Get("X-Amz-Date"), r.Header.Get("X-Amz-Security-Token")
	return c
}

// authenticate sets req.caller, or says why the request is refused.
func (s *Server) authenticate(req *request, service string) *refusal {
	// STS and the JSON services have different codes for the same faults.
	refuse := func(stsCode, jsonCode, message string) *refusal {
		if service == "sts" {
			return &refusal{http.StatusForbidden, stsCode, message}
		}
		return &refusal{http.StatusForbidden, jsonCode, message}
	}
	mismatch := func(message string) *refusal {
		return refuse("SignatureDoesNotMatch", "InvalidSignatureException", message)
	}

	c := readClaim(req.Request)
	scope := strings.Split(c.scope, "/") // day, region, service, "aws4_request"
	signedAt, err := time.Parse("20060102T150405Z", c.date)
	if err != nil || len(scope) != 4 {
		return refuse("MissingAuthenticationToken", "MissingAuthenticationTokenException", "Request is missing Authentication Token")
	}
	region := scope[1]
	req.call.Region = region
	p := s.keys[c.keyID]
	switch {
	case p == nil || p.SessionToken != c.sessionToken:
		return refuse("InvalidClientTokenId", "UnrecognizedClientException", "The security token included in the request is invalid.")
	case scope[2] != service:
		return mismatch("Credential should be scoped to correct service: '" + service + "'.")
	case region == "" || !hostServes(req.Host, region):
		return mismatch("Credential should be scoped to a valid region.")
	case c.signature != signature(req, c, p.SecretAccessKey):
		return mismatch("The request signature we calculated does not match the signature you provided.")
	case time.Since(signedAt).Abs() > signatureWindow:
		return mismatch("Signature expired: " + c.date + " is too far from the current time.")
	case !p.Expires.IsZero() && time.Now().After(p.Expires):
		return refuse("ExpiredToken", "ExpiredTokenException", "The security token included in the request is expired")
	}
	req.caller, req.call.Caller = p, p.ARN
	return nil
}

// hostServes reports whether a signature for the region is good at the host. A host that is not AWS's serves all.
func hostServes(host, region string) bool {
	if host == "sts.amazonaws.com" {
		return region == "us-east-1"
	}
	return !isAWSHost(host) || strings.Contains(host, "."+region+".")
}

func signature(req *request, c claim, secret string) string {
	canonical := strings.Join([]string{
		req.Method,
		canonicalPath(req.URL),
		canonicalQuery(req.URL.Query()),
		canonicalHeaders(req.Request, c.signedHeaders),
		c.signedHeaders,
		hexSHA256(req.body),
	}, "\n")
	key := []byte("AWS4" + secret)
	for part := range strings.SplitSeq(c.scope, "/") {
		key = hmacSHA256(key, part)
	}
	toSign := strings.Join([]string{"AWS4-HMAC-SHA256", c.date, c.scope, hexSHA256([]byte(canonical))}, "\n")
	return hex.EncodeToString(hmacSHA256(key, toSign))
}

// canonicalPath escapes the path a second time, as every service but S3 does.
func canonicalPath(u *url.URL) string {
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		segments[i] = escape(segment)
	}
	return strings.Join(segments, "/")
}

func canonicalQuery(query url.Values) string {
	query.Del("X-Amz-Signature")
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		for _, value := range slices.Sorted(slices.Values(query[name])) {
			pairs = append(pairs, escape(name)+"="+escape(value))
		}
	}
	return strings.Join(pairs, "&")
}

func canonicalHeaders(r *http.Request, names string) string {
	var lines strings.Builder
	for name := range strings.SplitSeq(names, ";") {
		value := strings.Join(r.Header.Values(name), ",")
		if name == "host" {
			value = r.Host
		}
		lines.WriteString(name + ":" + strings.Join(strings.Fields(value), " ") + "\n")
	}
	return lines.String()
}

func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func hexSHA256(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func hmacSHA256(key []byte, text string) []byte {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}
