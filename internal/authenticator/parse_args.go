package authenticator

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// Flag returns the last use of the flag that sets an option.
func (inv Invocation) Flag(option string) (Use, bool) {
	for _, use := range slices.Backward(inv.Flags) {
		if use.Option == option {
			return use, true
		}
	}
	return Use{}, false
}

// parseArgs reads Words. Its errors complete the phrase "the exec block …".
func (inv *Invocation) parseArgs() error {
	p := inv.Authenticator.row()
	var verbs []string
	for i := p.launchLength(inv.Words); i < len(inv.Words); i++ {
		switch word := inv.Words[i]; {
		case word == "--" && i == len(inv.Words)-1 && !p.argparse: // It ends the flags.
		case !strings.HasPrefix(word, "-"):
			verbs = append(verbs, word)
		default:
			use, err := inv.Authenticator.parseFlag(inv.Words, i)
			if err != nil {
				return err
			}
			if inv.Set(use.Flag, use.Value) != nil {
				return fmt.Errorf("gives %s a value that it does not take", use.Written)
			}
			if on, _ := parseSwitch(use.Value); on || !use.Switch {
				inv.Flags = append(inv.Flags, use)
			}
			i = use.At
		}
	}
	if slices.Equal(verbs, verb(identity.SDKRules)) {
		inv.Rules = identity.SDKRules
	}
	switch {
	case !slices.Equal(verbs, verb(inv.SigningRules())):
		return fmt.Errorf("does not run the token command of %s, with one word for each argument", inv.Authenticator.Program())
	case inv.ClusterName == "" && inv.OutpostClusterID == "":
		return errors.New("names no cluster")
	}
	return nil
}

// parseFlag reads the flag that starts at args[i].
func (a Authenticator) parseFlag(args []string, i int) (Use, error) {
	p := a.row()
	name, value, joined := strings.Cut(args[i], "=")
	if !p.argparse && len(name) > 2 && name[1] != '-' { // a short flag with its value attached: -iorchid
		name, value, joined = name[:2], args[i][2:], true
	}
	flag, known := a.flagSpelled(name)
	switch {
	case !known && len(name) <= 32 && ascii.MadeOf(name, ascii.Lower+"-"):
		return Use{}, fmt.Errorf("has the flag %s, which %s is not known to take", name, a.Program())
	case !known:
		return Use{}, errors.New("has an argument that starts with a dash but is not one flag")
	case flag.Refusal != "" && p.ours:
		return Use{}, fmt.Errorf("has the flag %s, which %s refuses", name, a.Program())
	case joined:
	case flag.Switch:
		value = "true"
	default:
		// pflag takes the next word whatever it is.
		if i++; i == len(args) || p.argparse && strings.HasPrefix(args[i], "--") {
			return Use{}, fmt.Errorf("gives %s no value", name)
		}
		value = args[i]
	}
	return Use{Flag: flag, Written: name, Value: value, At: i}, nil
}
