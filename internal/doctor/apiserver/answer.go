package apiserver

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// execCredential has the fields of a plugin's answer that client-go insists on the type of.
type execCredential struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Spec       struct {
		Interactive bool `json:"interactive"`
	} `json:"spec"`
	Status struct {
		Expiry      *string `json:"expirationTimestamp"`
		Token       string  `json:"token"`
		Certificate string  `json:"clientCertificateData"`
		Key         string  `json:"clientKeyData"`
	} `json:"status"`
}

// readAnswer judges a plugin's stdout as client-go does. Its errors complete the phrase "the program …", and quote no value.
func readAnswer(stdout []byte) (credential Credential, apiVersion string, err error) {
	answer, err := decodeAnswer(stdout)
	if err != nil {
		return Credential{}, "", err
	}
	status := answer.Status
	if status.Expiry != nil {
		if _, err := time.Parse(time.RFC3339, *status.Expiry); err != nil {
			return Credential{}, "", errors.New("printed an expirationTimestamp that is not in the form 2031-01-01T00:00:00Z")
		}
	}
	switch {
	case status.Certificate != "" || status.Key != "":
		pair, err := tls.X509KeyPair([]byte(status.Certificate), []byte(status.Key))
		if err != nil {
			return Credential{}, "", errors.New("printed a client certificate and key that do not make a pair")
		}
		credential.Certificate = &pair
	case status.Token == "":
		return Credential{}, "", errors.New("printed an ExecCredential with no token")
	}
	if strings.ContainsFunc(status.Token, func(c rune) bool { return c <= unicode.MaxASCII && unicode.IsControl(c) && c != '\t' }) {
		return Credential{}, "", errors.New("printed a token with a line break or a control character in it")
	}
	credential.Token = status.Token
	return credential, answer.APIVersion, nil
}

func decodeAnswer(stdout []byte) (answer execCredential, err error) {
	trimmed := bytes.TrimSpace(stdout)
	if len(trimmed) == 0 {
		return answer, errors.New("printed nothing")
	}
	// What starts with a brace is read as JSON alone, and anything else as YAML.
	document, err := yamledit.Parse(stdout)
	if err != nil || document.Root.Kind() != yamledit.Map || trimmed[0] == '{' && !json.Valid(trimmed) {
		return answer, errors.New("printed something that is not JSON or YAML with one object in it")
	}
	mismatches := document.Root.DecodeAll(&answer)
	version, inGroup := strings.CutPrefix(answer.APIVersion, authenticator.ExecAPIGroup)
	switch {
	case answer.Kind != "" && answer.Kind != "ExecCredential":
		return answer, errors.New("printed an object that is not an ExecCredential")
	case !inGroup || !ascii.IsWord(version, 2, len("v1alpha1"), ""):
		return answer, fmt.Errorf("printed an object that is not an ExecCredential, as it has no apiVersion such as %s", authenticator.ExecV1Beta1)
	case len(mismatches) > 0:
		return answer, fmt.Errorf("printed an ExecCredential that kubectl cannot read: %w", mismatches[0])
	}
	return answer, nil
}
