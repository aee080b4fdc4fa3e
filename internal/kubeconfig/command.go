package kubeconfig

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// CommandFor returns the command for a new exec block that runs program in the place of old, which may be nil.
//
// The command that was given with --command wins. Without one, a path by which old ran the same program stays, because
// a desktop client has a bare PATH and would not find the name alone. Otherwise the command is the program's name.
func CommandFor(program authenticator.Authenticator, given string, old *authenticator.Exec) string {
	if given != "" {
		return given
	}
	if old != nil {
		// The flags do not matter here, and an unknown one would keep the block from being parsed.
		for _, word := range append([]string{old.Command}, old.Args...) {
			if IsPath(word) && !strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && ProgramAt(word) == program {
				return word
			}
		}
	}
	return program.Program()
}

// ResolveCommand checks the value of --command, which may be "", and returns it as it is to be written. A relative path
// is made absolute, since kubectl would look for it in the kubeconfig's folder and not in the working one.
// The errors complete the phrase "--command …".
func ResolveCommand(program authenticator.Authenticator, given string) (string, error) {
	if given == "" {
		return "", nil
	}
	if faults := (authenticator.Login{Command: given}).Faults(); len(faults) > 0 || strings.Contains(authenticator.ProgramName(given), " ") {
		return "", problem.New("is not one program's name or path", "give the program's full path, with no ~ and no arguments")
	}
	if named := ProgramAt(given); named != "" && named != program {
		return "", problem.New(fmt.Sprintf("names %s, but the entries are to run %s", named.Program(), program.Program()),
			"give the path of "+program.Program())
	}
	if IsRelativePath(given) {
		return filepath.Abs(given)
	}
	return given, nil
}

// ProgramAt returns the token program that a command names, going by the file's name alone, or "".
func ProgramAt(command string) authenticator.Authenticator {
	for _, program := range authenticator.Authenticators() {
		block := authenticator.Login{Authenticator: program, Command: command}.Exec(authenticator.Target{ClusterName: "any"})
		if parsed, err := authenticator.ParseExec(block); err == nil && parsed.Authenticator == program && len(parsed.Wrapper) == 0 {
			return program
		}
	}
	return ""
}

// IsPath reports whether a command is a Unix or Windows path, and not a name to look for on PATH.
func IsPath(command string) bool { return strings.ContainsAny(command, `/\`) }

// IsRelativePath reports whether a command is a path that is absolute on neither Unix nor Windows. Both kinds count
// on every system, since one file can serve WSL and Windows.
func IsRelativePath(command string) bool {
	return IsPath(command) && strings.IndexAny(command, `/\`) != 0 && strings.IndexByte(command, ':') != 1
}
