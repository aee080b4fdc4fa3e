package authenticator

import (
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
)

// Aspect is what a difference between two exec blocks bears on.
type Aspect int

const (
	// Credentials is whose credentials are asked for: the profile, the SSO role, the variables that lead to keys, a wrapper.
	Credentials Aspect = iota + 1
	// Role is which roles are assumed with those credentials.
	Role
	// Session is an option of a role's session, such as its name or external id.
	Session
	// Precedence is which source wins on a machine that has several. The same credentials are asked for, but by other
	// rules, or by a variable in place of a flag.
	Precedence
	// Cluster is the name or id that tokens are signed for.
	Cluster
	// Region is the region that tokens are signed for.
	Region
	// Setting has no say in the token: the program and its path, caching, a proxy's variable.
	Setting
)

// aspects classes each option of an Invocation. Compare refines those of the profile, the roles and the variables.
var aspects = []struct {
	aspect  Aspect
	options []string
}{
	{Credentials, []string{"profile", "ssoSession", "ssoAccount", "ssoRole", "wrapper", "env"}},
	{Role, []string{"roleArn", "assumeRoles"}},
	{Session, []string{"externalId", "sessionName", "sessionTags", "sourceIdentity", "durationSeconds", "forwardSessionName"}},
	{Cluster, []string{"clusterName", "outpostClusterId"}},
	{Region, []string{"region"}},
	{Setting, []string{"authenticator", "command", "execApiVersion", "interactiveMode", "cache", "noCache", "autoLogin", "output"}},
}

// Difference is one way in which two exec blocks differ. It holds no value, so it can be printed.
type Difference struct {
	// Option is the option's name, such as "externalId". It is "env" for a variable, "rules" for the order of
	// credentials, and "" for a flag that sets no option, such as --debug.
	Option string
	// Name is what a person sees in the block, such as "--external-id" or "AWS_CONFIG_FILE", or else the option's name.
	Name   string
	Aspect Aspect
	// Dropped is set if only the first block has it, and Added if only the second does.
	Dropped, Added bool
}

// Differences is Compare's answer. It is empty for two spellings of one block.
type Differences []Difference

// In returns the differences that bear on one of the aspects.
func (all Differences) In(wanted ...Aspect) Differences {
	return slices.DeleteFunc(slices.Clone(all), func(d Difference) bool { return !slices.Contains(wanted, d.Aspect) })
}

// Has reports whether any difference bears on one of the aspects.
func (all Differences) Has(wanted ...Aspect) bool { return len(all.In(wanted...)) > 0 }

// SomeoneElse reports whether the blocks ask for other credentials or another role.
func (all Differences) SomeoneElse() bool { return all.Has(Credentials, Role) }

// SameSigner reports whether the blocks sign as the same user, in the same session, on every machine.
func (all Differences) SameSigner() bool { return !all.Has(Credentials, Role, Session, Precedence) }

// Dropped returns what would be lost if the second block took the place of the first.
func (all Differences) Dropped() Differences {
	return slices.DeleteFunc(slices.Clone(all), func(d Difference) bool { return !d.Dropped })
}

// Names lists the differences for a message.
func (all Differences) Names() (names []string) {
	for _, d := range all {
		names = append(names, d.Name)
	}
	return names
}

// Compare lists how two exec blocks differ in meaning. How a flag is spelled is no difference, and nor is what a program
// needs in every block, such as the AWS CLI's --output json.
func Compare(was, now Block) (all Differences) {
	a, b := was.meaning(), now.meaning()
	gaveA, gaveB := option.Given(a), option.Given(b)
	for _, class := range aspects {
		for _, name := range class.options {
			inA, inB := slices.Contains(gaveA, name), slices.Contains(gaveB, name)
			if !inA && !inB || reflect.DeepEqual(option.Field(&a, name).Interface(), option.Field(&b, name).Interface()) {
				continue
			}
			d := Difference{Option: name, Name: cmp.Or(was.written(name), now.written(name), name), Aspect: class.aspect, Dropped: !inB, Added: !inA}
			switch {
			case name == "env":
				all = append(all, compareVariables(a.Env, b.Env, was.Signer(), now.Signer())...)
				continue
			case name == "profile" && was.Signer().AskedProfile() == now.Signer().AskedProfile():
				d.Aspect = Precedence
			case name == "assumeRoles" && slices.Equal(a.RoleARNs(), b.RoleARNs()):
				d.Aspect = Session
			case name == "roleArn" && slices.Equal(a.RoleARNs(), b.RoleARNs()):
				continue // The role has moved into assumeRoles, or out of it.
			}
			all = append(all, d)
		}
	}
	if was.SigningRules() != now.SigningRules() {
		all = append(all, compareRules(was.Signer(), now.Signer()))
	}
	return append(all, compareMaps(was.otherFlags(), now.otherFlags(), "", func(string) Aspect { return Setting })...)
}

// meaning returns the block's options, each in one spelling.
func (b Block) meaning() Invocation {
	inv := b.Invocation
	inv.Identity = inv.Flattened()
	inv.Target = Target{ClusterName: inv.NameInToken(), Region: inv.SigningRegion()}
	if inv.Command == inv.Authenticator.Program() {
		inv.Command = ""
	}
	if inv.Output == "json" {
		inv.Output = ""
	}
	if inv.InteractiveMode == DefaultInteractiveMode {
		inv.InteractiveMode = ""
	}
	inv.Env = maps.Clone(inv.Env)
	maps.DeleteFunc(inv.Env, func(name, value string) bool {
		return slices.Contains(inv.Authenticator.row().env, EnvVar{name, value})
	})
	return inv
}

// written returns the flag by which the block gives an option, or "".
func (b Block) written(option string) string {
	use, _ := b.Flag(option)
	return use.Written
}

// otherFlags returns the flags that set no option, and yet change what the program does.
func (b Block) otherFlags() map[string]string {
	flags := map[string]string{}
	for _, use := range b.Flags {
		if use.Option == "" && use.Effect != Harmless {
			flags[use.Name()] = use.Value
		}
	}
	return flags
}

// compareRules classes a change of rules. It asks for someone else where the block's own keys sign under only one of them.
func compareRules(was, now identity.Signer) Difference {
	d := Difference{Option: "rules", Name: "the order of credentials", Aspect: Precedence}
	if was.KeysWin() != now.KeysWin() {
		d.Aspect = Credentials
	}
	return d
}

func compareVariables(a, b map[string]string, was, now identity.Signer) Differences {
	return compareMaps(a, b, "env", func(name string) Aspect {
		switch effect := identity.EffectOf(name); {
		case effect == identity.NoEffect:
			return Setting
		case effect == identity.NamesProfile && was.AskedProfile() == now.AskedProfile(),
			effect == identity.HoldsKeys && !was.KeysWin() && !now.KeysWin():
			return Precedence
		}
		return Credentials
	})
}

func compareMaps(a, b map[string]string, option string, aspectOf func(name string) Aspect) (all Differences) {
	either := map[string]string{}
	maps.Copy(either, a)
	maps.Copy(either, b)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		was, inA := a[name]
		if now, inB := b[name]; inA != inB || was != now {
			all = append(all, Difference{Option: option, Name: name, Aspect: aspectOf(name), Dropped: !inB, Added: !inA})
		}
	}
	return all
}
