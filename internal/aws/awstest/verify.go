package awstest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// WhoSigned does with a token what a cluster of that name does: it has STS answer the presigned call. It returns the
// signer's ARN. The call is recorded like any other.
func (s *Server) WhoSigned(token, clusterID string) (string, error) {
	presigned, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(token, "k8s-aws-v1."))
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(context.Background(), http.MethodGet, string(presigned), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("X-K8s-Aws-Id", clusterID)
	request.Header.Set("Accept", "application/json")
	response, err := s.Transport().RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("STS refused the token: %s", body)
	}
	var answer struct {
		GetCallerIdentityResponse struct{ GetCallerIdentityResult struct{ Arn string } }
	}
	err = json.Unmarshal(body, &answer)
	return answer.GetCallerIdentityResponse.GetCallerIdentityResult.Arn, err
}
