package kubeconfig

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// CommandFor returns the command for a new exec block that runs program, in the place of old blocks, which may be nil.
//
// The command that was given with --command wins. Without one, a path by which an old block ran the same program stays,
// because a desktop client has a bare PATH and would not find the name alone. Otherwise it is the program's name.
func CommandFor(program authenticator.Authenticator, given string, old ...*authenticator.Exec) string {
	// kubectl would look for a relative path in the kubeconfig's folder, and not in the working one.
	if full, err := filepath.Abs(given); err == nil && IsRelativePath(given) {
		return full
	} else if given != "" {
		return given
	}
	for _, block := range old {
		if path := pathTo(program, block); path != "" {
			return path
		}
	}
	return program.Program()
}

// pathTo returns the path by which a block runs program, or "".
func pathTo(program authenticator.Authenticator, block *authenticator.Exec) string {
	if block == nil {
		return ""
	}
	command := block.Command // This serves even if a flag that we do not know keeps the block from being parsed.
	if parsed, err := authenticator.ParseExec(*block); err == nil {
		command = parsed.Command
	}
	if IsPath(command) && ProgramAt(command) == program {
		return command
	}
	return ""
}

// DroppedPathNote is the warning for a block that ran one program by its path, and now runs another by its name.
func DroppedPathNote(path, name string) string {
	return fmt.Sprintf("the path %s gave way to the name %s, which a desktop client with a bare PATH may not find; "+
		"to keep such a client working, give the full path of %s with --command", path, name, name)
}

// CheckCommand checks the value of --command, which may be "". Its errors complete the phrase "--command …".
func CheckCommand(program authenticator.Authenticator, given string) error {
	if len(authenticator.Login{Command: given}.Faults()) > 0 || strings.Contains(authenticator.ProgramName(given), " ") {
		return problem.New("is not one program's name or path", "give the program's full path, with no ~ and no arguments")
	}
	if named := ProgramAt(given); given != "" && named != "" && named != program {
		return problem.New(fmt.Sprintf("names %s, but the entries are to run %s", named.Program(), program.Program()),
			"give the path of "+program.Program())
	}
	return nil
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
