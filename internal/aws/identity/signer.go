package identity

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Signer is all that an exec block or a command says about who signs: its rules, its flags, those of its variables
// that have a say, and any program that it runs through.
//
// A Signer can be a map's key: two equal ones sign as the same identity on any one machine. To learn whether and how two
// exec blocks differ, ask authenticator.Compare. A Signer can hold secret keys, so print it only by its String method.
type Signer struct {
	Rules Rules
	// These come from flags. ActiveProfile also looks at the variables. RoleARN is the last role of a chain.
	Profile, SSOSession, SSOAccount, SSORole, RoleARN string
	// Wrapper is the program that runs the token program, or the script that is run in place of one.
	Wrapper string

	// The lists and maps are kept as text, which == can compare. env has one NAME="value" line for each variable.
	wrapperArgs, roleOptions, env string
}

// NewSigner returns the signer that flags and variables describe. env may hold any variables.
func NewSigner(id Identity, rules Rules, env map[string]string) Signer {
	id = id.Flattened()
	s := Signer{Rules: rules, Profile: id.Profile, SSOSession: id.SSOSession, SSOAccount: id.SSOAccount, SSORole: id.SSORole, RoleARN: id.LastRole()}
	if s.RoleARN != "" {
		s.roleOptions = fmt.Sprintf("%q %q %q %q %d %t %q",
			id.ExternalID, id.SessionName, id.SessionTags, id.SourceIdentity, id.DurationSeconds, id.ForwardSessionName, id.AssumeRoles)
	}
	return s.withEnv(env)
}

// Through returns the signer as run by a wrapper. For a block that cannot be read, words is its whole command line.
func (s Signer) Through(words []string) Signer {
	if len(words) > 0 {
		s.Wrapper, s.wrapperArgs = words[0], fmt.Sprintf("%q", words[1:])
	}
	return s
}

// In returns the signer as it is when started in an environment, such as os.LookupEnv. Its own variables win.
func (s Signer) In(lookup func(name string) (string, bool)) Signer {
	env := s.Env()
	for _, row := range variables {
		if _, own := s.variable(row.name); !own {
			if value, set := lookup(string(row.name)); set {
				env[string(row.name)] = value
			}
		}
	}
	return s.withEnv(env)
}

// Without returns the signer less its variables that have one of the effects.
func (s Signer) Without(effects ...Effect) Signer {
	env := s.Env()
	maps.DeleteFunc(env, func(name, _ string) bool { return slices.Contains(effects, EffectOf(name)) })
	return s.withEnv(env)
}

func (s Signer) withEnv(env map[string]string) Signer {
	s.env = ""
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if EffectOf(name) != NoEffect {
			s.env += name + "=" + strconv.Quote(env[name]) + "\n"
		}
	}
	return s
}

// Env returns the signer's variables, in a new map.
func (s Signer) Env() map[string]string { return maps.Collect(s.variables()) }

func (s Signer) variables() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for line := range strings.Lines(s.env) {
			name, quoted, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
			value, _ := strconv.Unquote(quoted) // withEnv quoted it.
			if !yield(name, value) {
				return
			}
		}
	}
}

func (s Signer) variable(wanted Variable) (string, bool) {
	for name, value := range s.variables() {
		if name == string(wanted) || runtime.GOOS == "windows" && strings.EqualFold(name, string(wanted)) {
			return value, true
		}
	}
	return "", false
}

// Lookup returns one of the signer's variables, and whether its rules take that for set.
func (s Signer) Lookup(name Variable) (value string, set bool) {
	value, set = s.variable(name)
	return value, set && s.Rules.TakesAsSet(value)
}

// Get returns one of the signer's variables, or "".
func (s Signer) Get(name Variable) string {
	value, _ := s.variable(name)
	return value
}

// ActiveProfile returns the profile that is asked for, by flag or by variable, or "" if none is.
func (s Signer) ActiveProfile() string { return cmp.Or(s.Profile, s.Get(s.ProfileVariable())) }

// AskedProfile is ActiveProfile, but "" where the signer's own keys or an SSO role sign in place of any profile.
func (s Signer) AskedProfile() string {
	if s.KeysWin() || s.SSOSession != "" {
		return ""
	}
	return s.ActiveProfile()
}

// ProfileVariable returns the variable that names the active profile, or "" if a flag does, or nothing.
func (s Signer) ProfileVariable() Variable {
	for _, name := range []Variable{Profile, DefaultProfile} {
		if s.Profile == "" && s.Get(name) != "" {
			return name
		}
	}
	return ""
}

// ByFlag reports whether a flag names the credentials. Keys and a web identity in the variables then have no say.
func (s Signer) ByFlag() bool { return s.Profile != "" || s.SSOSession != "" }

// Keys is a set of AWS keys, or part of one.
type Keys struct{ ID, Secret, SessionToken string }

// Keys returns the keys in the signer's variables. Only the SDK knows their short names.
func (s Signer) Keys() Keys {
	keys := Keys{s.Get(AccessKeyID), s.Get(SecretAccessKey), s.Rules.SessionToken(s.Get(SessionToken), s.Get(SecurityToken))}
	id, secret := cmp.Or(keys.ID, s.Get(ShortAccessKey)), cmp.Or(keys.Secret, s.Get(ShortSecretKey))
	if s.Rules == SDKRules && id != "" && secret != "" {
		keys.ID, keys.Secret = id, secret
	}
	return keys
}

// KeysWin reports whether the keys in the variables are what signs. Half a pair counts, and is then refused, but the
// AWS CLI does not notice a secret key alone.
func (s Signer) KeysWin() bool {
	keys := s.Keys()
	return !s.ByFlag() && (keys.ID != "" || keys.Secret != "" && s.Rules == SDKRules)
}

// ChoosesCredentials reports whether a wrapper or the variables may lead to another account than the flags alone would.
func (s Signer) ChoosesCredentials() bool {
	for name := range s.variables() {
		row := rowOf(name)
		if unread := row.onlyCLI && s.Rules != CLIRules || row.onlySDK && s.Rules != SDKRules; !unread && !row.onlyDetails {
			return true
		}
	}
	return s.Wrapper != ""
}

// String says who an exec block signs as, for a message. It reads well after "signs with", and holds no secret.
// Signers that differ can read alike, so never compare the text.
func (s Signer) String() string {
	if s.RoleARN != "" {
		return s.credentials() + " and role " + s.RoleARN
	}
	return s.credentials()
}

func (s Signer) credentials() string {
	const webIdentity = "the web identity in its env"
	profile, hasWebIdentity := fmt.Sprintf("profile %q", s.ActiveProfile()), s.Get(WebIdentityTokenFile) != ""
	switch {
	case s.SSOSession != "":
		return fmt.Sprintf("the SSO role %s in %s", s.SSORole, s.SSOAccount)
	case s.Profile != "":
		return profile
	case s.Wrapper != "":
		return "the credentials from " + s.Wrapper
	case s.KeysWin():
		return "the keys in its env"
	case hasWebIdentity && (s.Rules == SDKRules || s.ActiveProfile() == ""):
		return webIdentity
	case hasWebIdentity: // The AWS CLI prefers the profile only if that has a role.
		return "the role of " + profile + ", or else " + webIdentity
	case s.ActiveProfile() != "":
		return profile
	case s.Without(HoldsKeys, NamesProfile).ChoosesCredentials():
		return "the credentials in its env"
	}
	return "the default credentials"
}
