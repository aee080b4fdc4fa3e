package authenticator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrNotEKS is ParseExec's answer for an exec block that shows no sign of making an EKS token.
var ErrNotEKS = errors.New("the exec block runs no known EKS authenticator")

// Invocation is what an exec block asks of an EKS authenticator, whichever tool wrote it.
//
// Region and Profile come from flags alone, and Command is the authenticator's program as written.
type Invocation struct {
	Target
	Login
	Output string `option:"output"`

	// Words are those after the program, and Flags the flags among them.
	Words []string
	Flags []Use
}

// Use is one flag as a command line has it.
type Use struct {
	Flag
	// Written is its name as spelled there.
	Written string
	Value   string
	// At is the index, in Words, of the word that ends with the value.
	At int
}

// ParseExec reads an exec block, and runs nothing. Any error but ErrNotEKS means that the block
// seems to be for EKS but cannot be understood. No error quotes an argument's value.
func ParseExec(exec Exec) (Invocation, error) {
	words := append([]string{exec.Command}, exec.Args...)
	at, authenticator := findProgram(words)
	if at < 0 {
		if mentionsEKS(words) {
			return Invocation{}, errors.New("the exec block gets its EKS token through a shell or an unknown program")
		}
		return Invocation{}, ErrNotEKS
	}
	inv := Invocation{Words: words[at+1:]}
	inv.Authenticator, inv.Command, inv.Wrapper = authenticator, words[at], words[:at:at]
	inv.ExecAPIVersion, inv.InteractiveMode = exec.APIVersion, exec.InteractiveMode
	inv.Env = exec.Variables()
	if err := inv.parseArgs(); err != nil {
		return Invocation{}, fmt.Errorf("the exec block %w", err)
	}
	return inv, nil
}

// NameInToken returns the name or id that the block's program puts in its tokens. Only our own program takes a
// cluster's ARN for its name. The others sign for the ARN as it is written, and no cluster accepts that.
func (inv Invocation) NameInToken() string {
	if inv.Authenticator.IsOurs() {
		return inv.SignedName()
	}
	return cmp.Or(inv.OutpostClusterID, inv.ClusterName)
}

// EnvRegion returns the region that the block's env gives, or "".
func (inv Invocation) EnvRegion() string {
	return cmp.Or(inv.Env["AWS_REGION"], inv.Env["AWS_DEFAULT_REGION"])
}

// findProgram returns the index of the authenticator among a command's words, or -1. A wrapper's
// own words, such as a profile called "aws", end at its "--".
func findProgram(words []string) (int, Authenticator) {
	if authenticator := recognise(words); authenticator != "" {
		return 0, authenticator
	}
	if !mentionsEKS(words) { // To another program, "aws" may be just a value.
		return -1, ""
	}
	dashes := slices.Index(words, "--")
	for i := 1; i < len(words); i++ {
		// A program with launch arguments has a "--" of its own.
		if authenticator := recognise(words[i:]); authenticator != "" && (i > dashes || authenticator.row().launch != nil) {
			return i, authenticator
		}
	}
	return -1, ""
}

// recognise returns the authenticator that words start with, or "".
func recognise(words []string) Authenticator {
	for _, p := range programs {
		if p.starts(words) {
			return p.authenticator
		}
	}
	return ""
}

// ProgramName strips a Unix or Windows path down to the program's name.
func ProgramName(path string) string {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		name = strings.TrimSuffix(name, extension)
	}
	return name
}

func mentionsEKS(words []string) bool {
	line := strings.ToLower(strings.Join(words, " "))
	has := func(sign string) bool { return strings.Contains(line, sign) }
	return has(" eks ") && has(" get-token") || slices.ContainsFunc([]string{IAMAuthenticator.Program(), HeptioProgram, "eksauth", "k8s-aws-v1"}, has)
}
