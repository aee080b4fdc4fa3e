package audit

import (
	"encoding/json"
	"strings"
)

const (
	providerType = "pulumi:providers:kubernetes"
	stackType    = "pulumi:pulumi:Stack"
)

// urn is urn:pulumi:STACK::PROJECT::PARENT_TYPE$TYPE::NAME. The name may hold "::" too.
type urn string

func (u urn) split() (kind, name string) {
	parts := strings.SplitN(string(u), "::", 4)
	if len(parts) < 4 {
		return "", string(u)
	}
	return parts[2][strings.LastIndex(parts[2], "$")+1:], parts[3]
}

func (u urn) name() string {
	_, name := u.split()
	return name
}

func (u urn) isProvider() bool {
	kind, _ := u.split()
	return kind == providerType
}

// isDefault reports whether the engine made this provider, from the stack's configuration.
func (u urn) isDefault() bool {
	return u.name() == "default" || strings.HasPrefix(u.name(), "default_")
}

// unseen stands for an instance of this provider that the input does not show.
func (u urn) unseen() reference { return reference(u + "::") }

// reference is URN::ID, which names one instance of a provider. A replacement has the same URN and another ID.
type reference string

func (r reference) urn() urn {
	return urn(r[:max(0, strings.LastIndex(string(r), "::"))])
}

// resource is what an audit needs of a resource's state.
type resource struct {
	URN      urn       `json:"urn"`
	ID       string    `json:"id"`
	Provider reference `json:"provider"`
	Custom   bool      `json:"custom"`
	// External is set for a resource that the program only reads.
	External bool `json:"external"`
	Protect  bool `json:"protect"`
	// Delete marks the old copy of a replaced resource, which the engine has yet to delete.
	Delete bool `json:"delete"`
	// RetainOnDelete makes the engine forget the resource in place of deleting it.
	RetainOnDelete bool `json:"retainOnDelete"`
	// Inputs are a Kubernetes provider's.
	Inputs struct {
		Kubeconfig            setting `json:"kubeconfig"`
		ClusterIdentifier     setting `json:"clusterIdentifier"`
		Context               setting `json:"context"`
		Cluster               setting `json:"cluster"`
		RenderYamlToDirectory setting `json:"renderYamlToDirectory"`
	} `json:"inputs"`
}

func (r *resource) reference() reference { return reference(string(r.URN) + "::" + r.ID) }

func (r *resource) isWorkload() bool {
	return r != nil && !r.External && r.Provider.urn().isProvider()
}

// How Pulumi writes values that it does not know, or does not show.
const (
	unknownValue    = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
	hiddenValue     = "[secret]"
	signatureKey    = "4dabf18193072939515e22adb298388d"
	secretSignature = "1b47061264138c4ac30d75fd1eb44270"
)

// setting is one input. If it is not a string, text is its JSON.
type setting struct {
	text            string
	unknown, hidden bool
}

func (s setting) given() bool    { return s.text != "" }
func (s setting) readable() bool { return !s.unknown && !s.hidden }

// UnmarshalJSON unwraps the secrets that an export shows, and notes those that it does not.
func (s *setting) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	switch value := s.unwrap(value).(type) {
	case nil:
	case string:
		s.text = value
	default:
		text, err := json.Marshal(value)
		s.text = string(text)
		return err
	}
	return nil
}

func (s *setting) unwrap(value any) any {
	switch value := value.(type) {
	case string:
		s.unknown = s.unknown || value == unknownValue
		s.hidden = s.hidden || value == hiddenValue
	case []any:
		for i, item := range value {
			value[i] = s.unwrap(item)
		}
	case map[string]any:
		if value[signatureKey] == secretSignature {
			var inner any
			if plaintext, _ := value["plaintext"].(string); json.Unmarshal([]byte(plaintext), &inner) != nil {
				inner = hiddenValue
			}
			return s.unwrap(inner)
		}
		for key, item := range value {
			value[key] = s.unwrap(item)
		}
	}
	return value
}
