package doctor

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
)

// quote makes a word safe to paste into a shell.
func quote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789@%+=:,./_-"
	if runtime.GOOS == "windows" && word != "" && strings.Trim(word, plain+`\`) == "" {
		return word
	}
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// flag renders a flag with a space before it, or nothing if the value is empty.
func flag(name, value string) string {
	if value == "" {
		return ""
	}
	return " " + name + " " + quote(value)
}

func kubeconfigFlag(path string) string { return flag("--kubeconfig", path) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// some lists the first few of names.
func some(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

func containsAny(text string, phrases ...string) bool {
	for _, phrase := range phrases {
		if strings.Contains(text, phrase) {
			return true
		}
	}
	return false
}

// fromResource reports whether the kubeconfig is a Kubeconfig resource's, and so is mended by its inputs.
func (s *subject) fromResource() bool { return s.userFile == "" }

// repairCommand mends the user's file.
func (s *subject) repairCommand(flags string) string {
	return "eksauth repair --write" + flags + " " + quote(s.userFile)
}

// newEntriesCommand replaces the context's entries, for when they do not say who signs.
func (s *subject) newEntriesCommand(region string) string {
	return "eksauth update-kubeconfig" + flag("--name", cmp.Or(s.arn.Name, "CLUSTER")) + flag("--region", cmp.Or(region, "REGION")) +
		flag("--alias", s.contextName) + kubeconfigFlag(s.contextFile)
}

// orOurs adds to a fix the way out that replaces the token program altogether, where there is one.
func (s *subject) orOurs(fix string) string {
	switch {
	case !s.call.known() || s.call.ours():
		return fix
	case s.fromResource():
		return fix + `, or set the Kubeconfig's authenticator to "eksauth" or "pulumi"`
	default:
		return fix + ", or let eksauth sign in its place:\n" + s.repairCommand(" --authenticator eksauth")
	}
}

// blockCommand is the exec block as a line for a shell, with its token thrown away.
func (s *subject) blockCommand() string {
	if s.fromResource() { // Any of its words may come from a secret input.
		return "the command in the Kubeconfig's exec output"
	}
	var words []string
	for _, v := range s.block.Env {
		words = append(words, v.Name+"="+quote(v.Value))
	}
	words = append(words, quote(s.block.Command))
	for _, arg := range s.block.Args {
		words = append(words, quote(arg))
	}
	return strings.Join(words, " ") + " >/dev/null"
}

// refreshFix says how to take a cluster's current endpoint and CA without changing who signs.
func (e *exam) refreshFix() string {
	if e.fromResource() {
		return "give the Kubeconfig the cluster's current endpoint and certificateAuthorityData (or set followCaRotation), with clusterIdentifier wired first"
	}
	listed, _ := e.lookUp()
	id := e.call.identity
	command := "eksauth update-kubeconfig" +
		flag("--name", cmp.Or(listed.Name, e.arn.Name, e.call.name, "CLUSTER")) +
		flag("--region", cmp.Or(e.clusterRegion(), e.call.region, "REGION")) +
		flag("--profile", id.Profile) + flag("--role-arn", id.RoleARN) + flag("--assume-role-arn", id.RoleARN)
	// The variable stays a variable: as a flag it would begin to win over exported keys.
	if e.block != nil && id.Profile == "" && e.blockVariable("AWS_PROFILE") != "" {
		command = "AWS_PROFILE=" + quote(e.blockVariable("AWS_PROFILE")) + " " + command
	}
	if !e.call.rewritable || e.entry.ProxyURL != "" || e.entry.TLSServerName != "" {
		return fmt.Sprintf("copy the current values into the cluster entry %q from the output of:\n%s --dry-run", e.clusterName, command)
	}
	// Without its alias the user entry would take the cluster's ARN for a name, which another context's may have.
	return "write the entries again:\n" + command + flag("--authenticator", string(e.call.authenticator)) +
		flag("--alias", e.contextName) + flag("--user-alias", e.userName) + " --keep-context" + kubeconfigFlag(e.contextFile)
}
