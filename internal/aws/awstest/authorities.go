package awstest

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"strconv"
	"time"
)

// CertificateAuthority is one of a cluster's CAs, as the calls about rotation report it.
type CertificateAuthority struct {
	PEM string
	// SigningStatus defaults to NOT_USED.
	SigningStatus string
	// A time that is zero is left out of the answer.
	ActivatedAt, FirstAutoActivation, FinalAutoActivation time.Time
}

// routeAuthorities routes /clusters/<name>/certificate-authorities[/<id>], given as its parts.
func (s *Server) routeAuthorities(req *request, parts []string) (operation, bool) {
	req.call.Params.Set("name", parts[1])
	action := "ListCertificateAuthorities"
	if len(parts) > 3 {
		action = "DescribeCertificateAuthority"
		req.call.Params.Set("certificateAuthorityId", parts[3])
	}
	return operation{service: "eks", action: action, answer: s.answerEKS, refuse: refuseJSON}, req.Method == http.MethodGet && len(parts) <= 4
}

func (s *Server) answerAuthorities(req *request, cluster Cluster) reply {
	var summaries []any
	for i, ca := range cluster.Authorities {
		id := "ca-" + strconv.Itoa(i)
		out := object{"id": id, "signingStatus": cmp.Or(ca.SigningStatus, "NOT_USED"), "distributionStatus": "COMPLETE"}
		setTime(out, "activatedAt", ca.ActivatedAt)
		if id == req.call.Params.Get("certificateAuthorityId") {
			events := object{}
			setTime(events, "firstAutoActivation", ca.FirstAutoActivation)
			setTime(events, "finalAutoActivation", ca.FinalAutoActivation)
			out["data"], out["scheduledEvents"] = base64.StdEncoding.EncodeToString([]byte(ca.PEM)), events
			return replyJSON(object{"certificateAuthority": out})
		}
		summaries = append(summaries, out)
	}
	if req.call.Action == "DescribeCertificateAuthority" {
		return refuseJSON(refusal{http.StatusNotFound, "ResourceNotFoundException", "No certificate authority found."})
	}
	return s.page(req, "certificateAuthorities", summaries)
}

func setTime(out object, key string, when time.Time) {
	if !when.IsZero() {
		out[key] = when.Unix()
	}
}
