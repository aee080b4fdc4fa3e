package authenticator

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
)

// flagSpec is one flag of an authenticator's token command.
type flagSpec struct {
	names      string // every spelling, with spaces between
	takesValue bool
	// Meaning is the input of Settings that the flag stands for, or one of the constants below.
	Meaning string
}

const (
	MeansOutput      = "output"
	MeansForwardName = "forwardSessionName"
	// MeansNothing marks a flag that has no bearing on the token, so another program can do without it.
	MeansNothing = "nothing"
	// MeansOwn marks a flag that matters, and that only this program has.
	MeansOwn = "own"
	// MeansReshape marks a flag that makes the program print something other than what kubectl expects.
	MeansReshape = "reshape"
)

func (a Authenticator) flags() []flagSpec {
	switch a {
	case IAMAuthenticator:
		return []flagSpec{
			{"--cluster-id -i", true, "clusterName"},
			{"--region", true, "region"},
			{"--role -r", true, "roleArn"},
			{"--external-id -e", true, "externalId"},
			{"--session-name -s", true, "sessionName"},
			{"--forward-session-name", false, MeansForwardName},
			{"--token-only", false, MeansReshape},
			{"--cache", false, MeansNothing},
			{"--log-format -l --log-verbosity -v", true, MeansNothing},
			{"--config -c --feature-gates", true, MeansOwn},
		}
	case EKSAuth, PulumiPlugin:
		return []flagSpec{
			{"--cluster-name", true, "clusterName"},
			{"--cluster-id -i", true, "outpostClusterId"},
			{"--region", true, "region"},
			{"--profile", true, "profile"},
			{"--role-arn --role -r", true, "roleArn"},
			{"--external-id -e", true, "externalId"},
			{"--session-name -s", true, "sessionName"},
			{"--session-tag", true, "sessionTags"},
			{"--source-identity", true, "sourceIdentity"},
			{"--duration", true, "durationSeconds"},
			{"--forward-session-name", false, MeansForwardName},
			{"--output", true, MeansOutput},
			{"--token-only", false, MeansReshape},
			{"--cache", false, MeansNothing},
			{"--no-cache", false, MeansOwn},
		}
	default:
		return []flagSpec{
			{"--cluster-name", true, "clusterName"},
			{"--cluster-id", true, "outpostClusterId"},
			{"--region", true, "region"},
			{"--profile", true, "profile"},
			{"--role-arn", true, "roleArn"},
			{"--output", true, MeansOutput},
			{"--query", true, MeansReshape},
			{"--no-cli-pager --no-cli-auto-prompt --no-paginate", false, MeansNothing},
			{"--color --cli-binary-format --cli-error-format", true, MeansNothing},
			{"--endpoint-url --ca-bundle --cli-read-timeout --cli-connect-timeout", true, MeansOwn},
			{"--debug --no-verify-ssl --no-sign-request --cli-auto-prompt", false, MeansOwn},
		}
	}
}

// parseFlag reads the flag that starts at args[i].
func (a Authenticator) parseFlag(args []string, i int) (parsedFlag, error) {
	name, value, joined := strings.Cut(args[i], "=")
	if a != AWSCLI && len(name) > 2 && name[1] != '-' { // a short flag with its value attached: -iorchid
		name, value, joined = name[:2], args[i][2:], true
	}
	spec, known := a.findFlag(name)
	switch {
	case !known && len(name) <= 32 && ascii.MadeOf(name, ascii.Lower+"-"):
		return parsedFlag{}, fmt.Errorf("has the flag %s, which %s is not known to take", name, a.Program())
	case !known:
		return parsedFlag{}, errors.New("has an argument that starts with a dash but is not one flag")
	case spec.takesValue && !joined:
		if i++; i == len(args) || strings.HasPrefix(args[i], "--") {
			return parsedFlag{}, fmt.Errorf("gives %s no value", name)
		}
		value = args[i]
	}
	return parsedFlag{flagSpec: spec, Written: name, Value: value, At: i}, nil
}

func (a Authenticator) findFlag(name string) (flagSpec, bool) {
	var abbreviated []flagSpec
	for _, spec := range a.flags() {
		spellings := strings.Fields(spec.names)
		if slices.Contains(spellings, name) {
			return spec, true
		}
		for _, spelling := range spellings {
			if strings.HasPrefix(spelling, name) {
				abbreviated = append(abbreviated, spec)
			}
		}
	}
	// The AWS CLI takes any unambiguous start of a flag's name, and itself writes --role.
	if a == AWSCLI && len(abbreviated) == 1 {
		return abbreviated[0], true
	}
	return flagSpec{}, false
}
