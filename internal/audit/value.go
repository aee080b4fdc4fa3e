package audit

import (
	"bytes"
	"encoding/json"
	"iter"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// How Pulumi writes values that it does not know, or does not show.
const (
	unknownValue    = "04da6b54-80e4-46f7-96ec-b56ff0331ba9"
	hiddenValue     = "[secret]"
	signatureKey    = "4dabf18193072939515e22adb298388d"
	secretSignature = "1b47061264138c4ac30d75fd1eb44270"
)

// decoders saves making one for each object of each resource, which would be a third of all that an audit allocates.
var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// members yields the members of a JSON object, without decoding or copying their values. Any other value has none.
func members(object jsontext.Value) iter.Seq2[string, jsontext.Value] {
	return func(yield func(string, jsontext.Value) bool) {
		if object.Kind() != '{' {
			return
		}
		// The stream has already checked this JSON, so the only error left is the end of the object.
		decoder := decoders.Get().(*jsontext.Decoder)
		defer decoders.Put(decoder)
		decoder.Reset(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		_, _ = decoder.ReadToken()
		for decoder.PeekKind() == '"' {
			token, _ := decoder.ReadToken()
			key := token.String()
			value, _ := decoder.ReadValue()
			end := int(decoder.InputOffset())
			if !yield(key, object[end-len(value):end]) {
				return
			}
		}
	}
}

// member returns the value at a path of keys, or nil.
func member(value jsontext.Value, path ...string) jsontext.Value {
	if len(path) == 0 {
		return value
	}
	for key, inner := range members(value) {
		if key == path[0] {
			return member(inner, path[1:]...)
		}
	}
	return nil
}

// stringOf returns a JSON string's text, or "" for any other value.
func stringOf(value jsontext.Value) string {
	if value.Kind() != '"' {
		return ""
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value) // It mends bad UTF-8 as it reports it.
	return string(text)
}

// stringsOf returns a JSON array of strings, or nil for any other value.
func stringsOf(list jsontext.Value) (texts []string) {
	if len(list) > maxTreeBytes || json.Unmarshal(list, &texts) != nil {
		return nil
	}
	return texts
}

func holdsUnknown(value jsontext.Value) bool { return bytes.Contains(value, []byte(unknownValue)) }

// setting is one input of a provider. If it is not a string, text is its JSON.
type setting struct {
	text            string
	unknown, hidden bool
}

func (s setting) given() bool     { return s.text != "" }
func (s setting) mayBeTrue() bool { return s.given() && s.text != "false" }
func (s setting) readable() bool  { return !s.unknown && !s.hidden }

// maxTreeBytes bounds a value that is decoded into maps and slices, which take many times the room of their JSON.
const maxTreeBytes = 1 << 20

// settingOf unwraps the secrets that an export shows, and notes those that it does not.
func settingOf(value jsontext.Value) (s setting) {
	switch {
	case len(value) == 0, value.Kind() == 'n':
	case value.Kind() == '"':
		s.text = stringOf(value)
		s.unknown, s.hidden = s.text == unknownValue, s.text == hiddenValue
	case stringOf(member(value, signatureKey)) == secretSignature:
		plaintext := jsontext.Value(stringOf(member(value, "plaintext")))
		if !plaintext.IsValid(asPulumiWrites()) {
			return setting{text: hiddenValue, hidden: true}
		}
		return settingOf(plaintext)
	case len(value) > maxTreeBytes:
		s.text, s.unknown = string(value), holdsUnknown(value)
	default:
		var tree any
		_ = json.Unmarshal(value, &tree) // It is valid JSON, and what was decoded can be encoded.
		text, _ := json.Marshal(s.unwrap(tree))
		s.text = string(text)
	}
	return s
}

// unwrap is settingOf for the values inside a kubeconfig that was given as an object.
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
