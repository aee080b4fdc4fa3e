package authenticator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// Authenticator names a token program, which is a program that signs EKS tokens. The zero value means Default.
type Authenticator string

// The authenticators, as the schema spells them.
const (
	AWSCLI           Authenticator = "awsCli"
	IAMAuthenticator Authenticator = "iamAuthenticator"
	EKSAuth          Authenticator = "eksauth"
	PulumiPlugin     Authenticator = "pulumi"

	// Default is what a Kubeconfig runs when its authenticator input is left out.
	Default = AWSCLI
)

const (
	// HeptioProgram is the name that aws-iam-authenticator had until 2018.
	HeptioProgram = "heptio-authenticator-aws"
	// PluginProgram is our Pulumi plugin, which is also the CLI.
	PluginProgram = "pulumi-resource-eksauth"
)

// program is all that we know of one token program.
type program struct {
	authenticator Authenticator
	// name is the program's name on PATH, and aliases are the other names that it is installed under.
	name    string
	aliases []string
	// allowsSuffix, if set, says what may follow the name. A download is often kept under the name that it came with.
	allowsSuffix func(suffix string) bool
	installHint  string
	// launch holds the arguments that make a host program, Pulumi, start the token program.
	launch []string
	// env holds the variables that the program needs in order to run unattended.
	env   []EnvVar
	flags func() []Flag
	// argparse is set if Python's argparse reads the flags. The other programs use Go's pflag.
	argparse bool
	// ours is set for our own CLI, whose verb chooses its rules. Every other program always follows rules.
	ours  bool
	rules identity.Rules
}

// programs has a row for each token program. Nothing else in the project may depend on which one a block runs.
var programs = [...]program{{
	authenticator: AWSCLI,
	name:          "aws",
	aliases:       []string{"aws2"},
	installHint:   "This kubeconfig signs in with the AWS CLI. Install version 2 and put it on PATH.",
	// A user's cli_auto_prompt setting would hang kubectl.
	env:      []EnvVar{{"AWS_CLI_AUTO_PROMPT", "off"}},
	flags:    awsCLIFlags,
	argparse: true,
	rules:    identity.CLIRules,
}, {
	authenticator: IAMAuthenticator,
	name:          "aws-iam-authenticator",
	aliases:       []string{HeptioProgram},
	allowsSuffix:  func(string) bool { return true },
	installHint:   "This kubeconfig signs in with aws-iam-authenticator. Install it and put it on PATH.",
	flags:         iamAuthenticatorFlags,
	rules:         identity.SDKRules,
}, {
	authenticator: EKSAuth,
	name:          "eksauth",
	aliases:       []string{PluginProgram},
	allowsSuffix:  isVersionOrPlatform,
	installHint:   "This kubeconfig signs in with the eksauth CLI. Install it and put it on PATH.",
	flags:         ourFlags,
	ours:          true,
}, {
	authenticator: PulumiPlugin,
	name:          "pulumi",
	installHint:   "This kubeconfig signs in with Pulumi's eksauth plugin. Install the Pulumi CLI and that plugin.",
	launch:        []string{"plugin", "run", "--kind", "resource", "eksauth", "--"},
	// Without these, each token checks for updates, may run a credential helper, and looks for a missing plugin in
	// repositories that are not ours.
	env: []EnvVar{
		{"PULUMI_SKIP_UPDATE_CHECK", "true"},
		{"PULUMI_CREDENTIAL_HELPER", "none"},
		{"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", "true"},
	},
	flags: ourFlags,
	ours:  true,
}}

// Authenticators lists them all.
func Authenticators() (all []Authenticator) {
	for _, p := range programs {
		all = append(all, p.authenticator)
	}
	return all
}

// OrDefault returns Default in place of the zero value.
func (a Authenticator) OrDefault() Authenticator { return cmp.Or(a, Default) }

// row returns a's row. An unknown authenticator, which Login.Faults refuses, has no name and no flags.
func (a Authenticator) row() program {
	for _, p := range programs {
		if p.authenticator == a.OrDefault() {
			return p
		}
	}
	return program{flags: func() []Flag { return nil }}
}

// Program returns the name that the authenticator has on PATH.
func (a Authenticator) Program() string { return a.row().name }

// InstallHint returns what kubectl should say when the program is not on PATH.
func (a Authenticator) InstallHint() string { return a.row().installHint }

// IsOurs reports whether the program is our own CLI, which keeps a cache of sessions and can report a problem.Cause.
func (a Authenticator) IsOurs() bool { return a.row().ours }

// Flags returns the program's table of flags.
func (a Authenticator) Flags() []Flag { return a.row().flags() }

// starts reports whether a command's words start with this program.
func (p program) starts(words []string) bool {
	name := ProgramName(words[0])
	isNamed := func(known string) bool {
		suffix, found := strings.CutPrefix(name, known)
		return found && (suffix == "" || p.allowsSuffix != nil && p.allowsSuffix(suffix))
	}
	return !strings.Contains(name, " ") && // That would be a whole command line.
		(isNamed(p.name) || slices.ContainsFunc(p.aliases, isNamed)) &&
		(p.launch == nil || p.launchLength(words[1:]) > 0)
}

// isVersionOrPlatform tells a download, such as eksauth-v0.3.0-linux-amd64, from a script such as eksauth-prod.sh.
func isVersionOrPlatform(suffix string) bool {
	for part := range strings.FieldsFuncSeq(suffix, func(r rune) bool { return strings.ContainsRune("-_.", r) }) {
		if !ascii.MadeOf(strings.TrimPrefix(part, "v"), ascii.Digits) && !slices.Contains([]string{"linux", "darwin", "windows", "amd64", "arm64"}, part) {
			return false
		}
	}
	return true
}

// launchLength returns how many of args are for the host program, or 0. People add Pulumi's flags and a version to
// the launch arguments, so only the two at each end are compared.
func (p program) launchLength(args []string) int {
	const longest = 16
	dashes := slices.Index(args[:min(len(args), longest)], "--")
	if p.launch == nil || dashes < 3 || !slices.Equal(args[:2], p.launch[:2]) {
		return 0
	}
	if plugin, _, _ := strings.Cut(args[dashes-1], "@"); plugin != p.launch[len(p.launch)-2] {
		return 0
	}
	return dashes + 1
}
