package awscreds

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// processKey is the cache key for what a credential_process gives. We cannot know what the program goes by, so the key
// holds all that it is given: two contexts that differ only in VAULT_ROLE must not share credentials. A needless miss
// only runs the program again.
func (s *settings) processKey(at place, line string) cacheKey {
	rules := map[identity.Rules]string{identity.SDKRules: "0", identity.CLIRules: "1"}[s.Rules] // These belong to the cache's format.
	parts := []string{"process", rules, at.Name, line, s.files.Config.Digest(), workingFolderFor(line)}
	env := map[string]string{}
	for _, pair := range s.environ() {
		if name, value, _ := strings.Cut(pair, "="); !describesSession(name) || strings.Contains(line, "$"+name) || strings.Contains(line, "${"+name) {
			env[name] = value
		}
	}
	for _, name := range slices.Sorted(maps.Keys(env)) {
		parts = append(parts, name, env[name])
	}
	return cacheKey(digest(parts...))
}

// describesSession reports whether a variable only tells one shell, window or Kubernetes client from another.
func describesSession(name string) bool {
	return slices.Contains([]string{
		"", "_", "PWD", "OLDPWD", "SHLVL", "COLUMNS", "LINES", "COLORTERM", "WINDOWID", "GPG_TTY", "SSH_TTY", "SSH_CLIENT", "SSH_CONNECTION",
		"STY", "TMUX", "TMUX_PANE", "ITERM_SESSION_ID", "WT_SESSION", "XDG_SESSION_ID", "SECURITYSESSIONID",
		"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID",
		"KUBECONFIG", "KUBERNETES_EXEC_INFO", problem.CauseVariable,
	}, name)
}

// workingFolderFor returns the working folder if the line names a file by a relative path, and else "".
func workingFolderFor(line string) string {
	for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return strings.ContainsRune(" \t\n\"'=<;|&", r) }) {
		if _, err := os.Stat(word); err == nil && !filepath.IsAbs(word) {
			folder, _ := os.Getwd() // The file was just found in it.
			return folder
		}
	}
	return ""
}
