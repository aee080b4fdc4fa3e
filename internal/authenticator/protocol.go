package authenticator

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// ExecAPIGroup is the front of every exec block's apiVersion.
const ExecAPIGroup = "client.authentication.k8s.io/"

// The exec protocol's versions. client-go dropped v1alpha1 in 1.24, and has had v1 since 1.22.
const (
	ExecV1Alpha1 = ExecAPIGroup + "v1alpha1"
	ExecV1Beta1  = ExecAPIGroup + "v1beta1"
	ExecV1       = ExecAPIGroup + "v1"
)

// ExecInfoVariable tells an exec program which version of the protocol to answer in. client-go
// sets it, and pulumi-eks also pins it in env.
const ExecInfoVariable = "KUBERNETES_EXEC_INFO"

// ExecRequest is what the program that runs us asked for.
type ExecRequest struct {
	APIVersion string
	// Interactive says whether a person is at stdin. It is nil if the caller did not say.
	Interactive *bool
}

// ParseExecRequest reads the value of ExecInfoVariable. Clients before 1.20 leave it empty, and expect v1beta1.
func ParseExecRequest(info string) (ExecRequest, error) {
	if info == "" {
		return ExecRequest{APIVersion: ExecV1Beta1}, nil
	}
	var parsed struct {
		APIVersion string `json:"apiVersion"`
		Spec       struct {
			Interactive *bool `json:"interactive"`
		} `json:"spec"`
	}
	if err := json.Unmarshal([]byte(info), &parsed); err != nil {
		return ExecRequest{}, problem.WithHint(fmt.Errorf("%s is not the JSON of an ExecCredential: %w", ExecInfoVariable, err),
			"kubectl sets it by itself, so remove it from your shell and from the kubeconfig's env")
	}
	switch parsed.APIVersion {
	case ExecV1, ExecV1Beta1, ExecV1Alpha1:
		return ExecRequest{APIVersion: parsed.APIVersion, Interactive: parsed.Spec.Interactive}, nil
	}
	return ExecRequest{}, problem.WithHint(fmt.Errorf("%s asks for the unknown apiVersion %q", ExecInfoVariable, parsed.APIVersion),
		"set the exec block's apiVersion to %sv1 or %[1]sv1beta1", ExecAPIGroup)
}

// Answer returns the ExecCredential that carries the token, as one line of JSON.
func (r ExecRequest) Answer(token string, expires time.Time) []byte {
	// None of these values has a character that JSON and Go would quote differently.
	return fmt.Appendf(nil, `{"kind":"ExecCredential","apiVersion":%q,"spec":{},"status":{"expirationTimestamp":%q,"token":%q}}`+"\n",
		r.APIVersion, expires.UTC().Format(time.RFC3339), token)
}
