package authenticator

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamltext"
)

// An option's type says how its value is spelled: text as it is, a number as a duration, a map as one KEY=VALUE for
// each use of the flag, a list of roles as one role for each use, and a boolean as a switch.

// Set stores a flag's value. As in the programs themselves, the last of a repeated flag wins. Its errors complete the
// phrase "the flag …", and quote no value.
func (inv *Invocation) Set(flag Flag, value string) (err error) {
	if flag.Option == "" {
		return nil
	}
	switch field := option.Field(inv, flag.Option).Addr().Interface().(type) {
	case *string:
		*field = value
	case *bool:
		*field, err = parseSwitch(value)
	case *int:
		*field, err = identity.ParseSeconds(value)
	case *map[string]string:
		key, text, ok := strings.Cut(value, "=")
		if !ok {
			return problem.New(`has no "="`, "write it as KEY=VALUE")
		}
		if _, twice := (*field)[key]; twice {
			return problem.New("has one key twice", "remove one")
		}
		if *field == nil {
			*field = map[string]string{}
		}
		(*field)[key] = text
	case *[]identity.AssumeRole:
		var role identity.AssumeRole
		role, err = parseRole(value)
		*field = append(*field, role)
	default:
		panic(fmt.Sprintf("no spelling for %T", field))
	}
	return err
}

// words returns what a command line has for a flag, which is nothing if its option is not set.
func (inv *Invocation) words(flag Flag) (words []string) {
	if flag.Option == "" || flag.Always != "" {
		return shell.FlagWords(flag.Name(), flag.Always)
	}
	switch value := option.Field(inv, flag.Option).Interface().(type) {
	case string:
		if yamltext.MayLoseItsQuotes(value) { // Joined to its flag, as in --sso-account=012345678901, it stays text.
			return []string{flag.Name() + "=" + value}
		}
		return shell.FlagWords(flag.Name(), value)
	case bool:
		if value {
			return []string{flag.Name()}
		}
	case int:
		if value != 0 {
			return shell.FlagWords(flag.Name(), strconv.Itoa(value)+"s")
		}
	case map[string]string:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			words = append(words, shell.FlagWords(flag.Name(), key+"="+value[key])...)
		}
	case []identity.AssumeRole:
		for _, role := range value {
			words = append(words, shell.FlagWords(flag.Name(), spellRole(role))...)
		}
	default:
		panic(fmt.Sprintf("no spelling for %T", value))
	}
	return words
}

func parseSwitch(text string) (bool, error) {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return false, problem.New("is neither true nor false", "give it no value")
	}
	return on, nil
}

// parseRole reads one role of a chain, which is an ARN or JSON.
func parseRole(text string) (role identity.AssumeRole, err error) {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return identity.AssumeRole{RoleARN: text}, nil
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if !json.Valid([]byte(text)) || decoder.Decode(&role) != nil {
		return role, problem.New("is not the JSON of a role", "give an object whose fields are among "+strings.Join(option.Names(role), ", "))
	}
	return role, nil
}

func spellRole(role identity.AssumeRole) string {
	if slices.Equal(option.Given(role), []string{"roleArn"}) {
		return role.RoleARN
	}
	text, _ := json.Marshal(role) // A role holds only text.
	return string(text)
}
