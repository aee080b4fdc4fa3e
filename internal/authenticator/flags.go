package authenticator

import (
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// Flag is one flag of a token program. Writing an exec block, reading one, what a program can express and our own
// command line all follow from the tables of these.
type Flag struct {
	// Spellings has spaces between them. The first is the one that we write.
	Spellings string
	// Option names the field of Invocation that the flag sets. A flag with none has an Effect.
	Option string
	Effect Effect
	// Switch marks a flag that takes no value.
	Switch bool
	// Help is for our own command line, which hides a flag that has none.
	Help string
	// Refusal is set if our own commands refuse the flag, and says what to do instead.
	Refusal string
	// BeforeVerb marks a flag that is written before "eks get-token".
	BeforeVerb bool
	// Always is a value that every block for this program needs, whatever was asked for.
	Always string
}

// Effect is what a flag that sets no option does.
type Effect int

const (
	// Harmless has no bearing on the token, so a block can move to another program without it.
	Harmless Effect = iota
	// NotPortable changes what the program does, and the other programs have nothing like it.
	NotPortable
	// ChangesOutput makes the program print something other than what kubectl expects.
	ChangesOutput
)

// Name returns the spelling that we write.
func (f Flag) Name() string {
	name, _, _ := strings.Cut(f.Spellings, " ")
	return name
}

// Users' state holds what is written from the three tables below. So rows keep their order and their first spelling,
// and our own table keeps every spelling for ever.

func iamAuthenticatorFlags() []Flag {
	return slices.Concat([]Flag{
		{Spellings: "-i --cluster-id", Option: "clusterName"},
		{Spellings: "--region", Option: "region"},
		{Spellings: "-r --role", Option: "roleArn"},
		{Spellings: "-e --external-id", Option: "externalId"},
		{Spellings: "-s --session-name", Option: "sessionName"},
		{Spellings: "--forward-session-name", Option: "forwardSessionName", Switch: true},
		{Spellings: "--token-only", Effect: ChangesOutput, Switch: true},
		{Spellings: "--cache", Option: "cache", Switch: true},
		{Spellings: "--config -c", Effect: NotPortable},
		{Spellings: "--feature-gates", Effect: NotPortable},
	}, iamLogFlags())
}

func ourFlags() []Flag {
	return slices.Concat([]Flag{
		{Spellings: "--cluster-name", Option: "clusterName", Help: "the cluster's `name` or ARN"},
		{Spellings: "--cluster-id -i", Option: "outpostClusterId", Help: "the `id` to sign in place of a name, as for a local cluster on an Outpost"},
		{Spellings: "--region", Option: "region", Help: "the cluster's `region` (default: AWS_REGION, AWS_DEFAULT_REGION, then the profile's)"},
		{Spellings: "--profile", Option: "profile", Help: "the AWS `profile` that signs; it wins over keys in the environment"},
		{Spellings: "--sso-session", Option: "ssoSession", Help: "the `name` of an [sso-session] section whose login signs, in place of a profile"},
		{Spellings: "--sso-account", Option: "ssoAccount", Help: "the `id` of the account, with --sso-session"},
		{Spellings: "--sso-role", Option: "ssoRole", Help: "the `name` of the SSO role, with --sso-session"},
		{Spellings: "--role-arn --role -r", Option: "roleArn", Help: "the `ARN` of a role to assume first (also --role)"},
		{Spellings: "--external-id -e", Option: "externalId", Help: "the external `id` that the role asks for"},
		{Spellings: "--session-name -s", Option: "sessionName", Help: "the `name` of the role's session (default " + identity.DefaultSessionName + ")"},
		{Spellings: "--forward-session-name", Option: "forwardSessionName", Switch: true, Help: "name the role's session after the caller's own"},
		{Spellings: "--session-tag", Option: "sessionTags", Help: "a `KEY=VALUE` tag for the role's session; repeat for more"},
		{Spellings: "--source-identity", Option: "sourceIdentity", Help: "the source `identity` of the role's session"},
		{Spellings: "--duration", Option: "durationSeconds", Help: "how long the role's session lasts, in `seconds` or as 90m (default 1h)"},
		{Spellings: "--assume-role", Option: "assumeRoles", Help: "one `role` of a chain, in place of --role-arn: an ARN, or JSON with its options; repeat for each, in order"},
		{Spellings: "--token-only", Effect: ChangesOutput, Switch: true, Help: "print the bare token"},
		{Spellings: "--no-cache", Option: "noCache", Switch: true, Help: "neither read nor write the cache of sessions"},
		{Spellings: "--cache", Option: "cache", Switch: true, Help: "also cache the credentials of a credential_process, if they have an expiry"},
		{Spellings: "--auto-login", Option: "autoLogin", Switch: true, Help: "when the SSO login has ended, open the browser and wait for a new one"},
		{Spellings: "--output", Option: "output", Help: "the output `format`, which can only be json"},
		{Spellings: "--query", Effect: ChangesOutput, Refusal: "for the bare token, use --token-only"},
		{Spellings: "--endpoint-url", Effect: NotPortable},
	}, iamLogFlags(), AWSGlobalFlags())
}

func awsCLIFlags() []Flag {
	return slices.Concat([]Flag{
		{Spellings: "--region", Option: "region", BeforeVerb: true},
		{Spellings: "--cluster-name", Option: "clusterName"},
		{Spellings: "--cluster-id", Option: "outpostClusterId"},
		{Spellings: "--output", Option: "output", Always: "json"},
		{Spellings: "--role-arn", Option: "roleArn"},
		{Spellings: "--profile", Option: "profile"},
		{Spellings: "--query", Effect: ChangesOutput},
		{Spellings: "--endpoint-url", Effect: NotPortable},
	}, AWSGlobalFlags())
}

func iamLogFlags() []Flag {
	return []Flag{{Spellings: "--log-format -l"}, {Spellings: "--log-verbosity -v"}}
}

// AWSGlobalFlags returns those of the AWS CLI's global flags that mean the same on each command that we stand in for.
func AWSGlobalFlags() []Flag {
	return []Flag{
		{Spellings: "--no-cli-pager", Switch: true},
		{Spellings: "--no-cli-auto-prompt", Switch: true},
		{Spellings: "--no-paginate", Switch: true},
		{Spellings: "--color"},
		{Spellings: "--cli-binary-format"},
		{Spellings: "--cli-error-format"},
		{Spellings: "--debug", Effect: NotPortable, Switch: true},
		{Spellings: "--cli-read-timeout", Effect: NotPortable},
		{Spellings: "--cli-connect-timeout", Effect: NotPortable},
		{Spellings: "--ca-bundle", Effect: NotPortable, Refusal: "set AWS_CA_BUNDLE to that file"},
		{Spellings: "--no-verify-ssl", Effect: NotPortable, Switch: true, Refusal: "for a proxy with its own CA, set AWS_CA_BUNDLE"},
		{Spellings: "--no-sign-request", Effect: NotPortable, Switch: true, Refusal: "EKS answers only signed requests; leave it out"},
		{Spellings: "--cli-auto-prompt", Effect: NotPortable, Switch: true, Refusal: "leave it out; `eksauth completion` sets up completion in your shell"},
	}
}

// FlagFor returns the program's flag for an option, if it has one.
func (a Authenticator) FlagFor(option string) (Flag, bool) {
	flags := a.Flags()
	if i := slices.IndexFunc(flags, func(flag Flag) bool { return flag.Option == option }); i >= 0 {
		return flags[i], true
	}
	return Flag{}, false
}

// Expresses reports whether the program has a flag for an option.
func (a Authenticator) Expresses(option string) bool {
	_, ok := a.FlagFor(option)
	return ok
}

// flagSpelled returns the flag that a command line means by name.
func (a Authenticator) flagSpelled(name string) (Flag, bool) {
	var abbreviated []Flag
	for _, flag := range a.Flags() {
		if slices.Contains(strings.Fields(flag.Spellings), name) {
			return flag, true
		}
		if strings.HasPrefix(flag.Name(), name) {
			abbreviated = append(abbreviated, flag)
		}
	}
	// argparse takes any unambiguous start of a flag's name, and the AWS CLI itself writes --role.
	if a.row().argparse && len(abbreviated) == 1 {
		return abbreviated[0], true
	}
	return Flag{}, false
}
