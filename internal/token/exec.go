package token

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// ExecRequest is what the program that runs us asked for.
type ExecRequest struct {
	APIVersion string
	// Interactive says whether a person is at stdin. It is nil if the caller did not say.
	Interactive *bool
}

// ParseExecRequest reads the value of kubeconfig.ExecInfoVariable. Clients before 1.20 leave it empty, and expect v1beta1.
func ParseExecRequest(info string) (ExecRequest, error) {
	if info == "" {
		return ExecRequest{APIVersion: kubeconfig.ExecV1Beta1}, nil
	}
	var parsed struct {
		APIVersion string `json:"apiVersion"`
		Spec       struct {
			Interactive *bool `json:"interactive"`
		} `json:"spec"`
	}
	if err := json.Unmarshal([]byte(info), &parsed); err != nil {
		return ExecRequest{}, problem.WithHint(fmt.Errorf("%s is not the JSON of an ExecCredential: %w", kubeconfig.ExecInfoVariable, err),
			"kubectl sets it by itself, so remove it from your shell and from the kubeconfig's env")
	}
	switch parsed.APIVersion {
	case kubeconfig.ExecV1, kubeconfig.ExecV1Beta1, kubeconfig.ExecV1Alpha1:
		return ExecRequest{APIVersion: parsed.APIVersion, Interactive: parsed.Spec.Interactive}, nil
	}
	return ExecRequest{}, problem.WithHint(fmt.Errorf("%s asks for the unknown apiVersion %q", kubeconfig.ExecInfoVariable, parsed.APIVersion),
		"set the exec block's apiVersion to %sv1 or %[1]sv1beta1", kubeconfig.ExecAPIGroup)
}

// Answer returns the ExecCredential that carries the token, as one line of JSON.
func (r ExecRequest) Answer(tok Token) []byte {
	// None of these values has a character that JSON and Go would quote differently.
	return fmt.Appendf(nil, `{"kind":"ExecCredential","apiVersion":%q,"spec":{},"status":{"expirationTimestamp":%q,"token":%q}}`+"\n",
		r.APIVersion, tok.Expires.UTC().Format(time.RFC3339), tok.Value)
}
