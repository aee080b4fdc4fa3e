package kubeconfig

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// Rewrite is kubefile.Rewrite for every writer of a kubeconfig. If the change removes a key or a password, it first
// saves the old text in an owner-only file, which the notes name.
func Rewrite(ctx context.Context, path string, change func(old []byte) ([]byte, error)) (notes []string, err error) {
	var copyPath string
	notes, err = kubefile.Rewrite(ctx, path, func(old []byte) ([]byte, error) {
		data, err := change(old)
		if err == nil && losesCredential(old, data) {
			copyPath, err = keepCopy(old)
		}
		return data, err
	})
	if copyPath != "" && err != nil {
		_ = os.Remove(copyPath) // Nothing was removed after all.
	} else if copyPath != "" {
		notes = append(notes, fmt.Sprintf("what was removed from %s may hold a key or password, so the file as it was is kept in %s", path, copyPath))
	}
	return notes, err
}

// keepCopy does not save beside the kubeconfig, since some tools read every file in that folder.
func keepCopy(text []byte) (string, error) {
	folder, err := os.UserConfigDir()
	path := filepath.Join(folder, "eksauth", "replaced", "kubeconfig-"+time.Now().UTC().Format("20060102-150405.000000000"))
	if err == nil {
		err = privatefile.Write(path, text)
	}
	if err != nil {
		return "", problem.WithHint(fmt.Errorf("this would remove a key or password, and a copy cannot be kept: %w", err),
			"the file is as it was; make your configuration folder writable, or remove the key or password yourself")
	}
	return path, nil
}

// losesCredential reports whether old has a key, password or token that the new text has nowhere.
func losesCredential(old, data []byte) bool {
	if onlyAddsLines(old, data) { // Most writes do, and are spared parsing both texts again.
		return false
	}
	before, err := yamledit.Parse(old)
	if err != nil {
		return true
	}
	credentials := credentialsIn(before)
	if len(credentials) == 0 {
		return false
	}
	after, err := yamledit.Parse(data)
	if err != nil {
		return true
	}
	for _, text := range slices.Concat(valuesIn(after.Root), after.Comments()) {
		delete(credentials, text)
	}
	return len(credentials) > 0
}

// onlyAddsLines reports whether each line of old is still there, and in order. The current context may have changed.
func onlyAddsLines(old, data []byte) bool {
	for line := range bytes.Lines(old) {
		if bytes.HasPrefix(line, []byte(CurrentContextKey+":")) {
			continue
		}
		for !bytes.HasPrefix(data, line) {
			var hasMore bool
			if _, data, hasMore = bytes.Cut(data, []byte("\n")); !hasMore {
				return false
			}
		}
		if data = data[len(line):]; len(data) > 0 && !bytes.HasSuffix(line, []byte("\n")) {
			return false // The last line may have become another that starts like it.
		}
	}
	return true
}

// credentialsIn returns the values and comments that may be a key, password or token. An EKS token is not among them,
// as it ends within 15 minutes and a new one can be had at any time.
func credentialsIn(doc *yamledit.Document) map[string]bool {
	texts := slices.DeleteFunc(doc.Comments(), func(comment string) bool { return !secret.InText(comment) })
	doc.Root.Any(func(n *yamledit.Node) bool {
		if isCredential(n) {
			texts = append(texts, valuesIn(n)...)
		} else if runsUnknownProgram(n) { // There is no telling which of its arguments is a password.
			texts = append(texts, valuesIn(n.Get("exec", "args"))...)
		}
		return false
	})
	credentials := map[string]bool{}
	for _, text := range texts {
		if !strings.HasPrefix(text, bearer.Prefix) {
			credentials[text] = true
		}
	}
	return credentials
}

func runsUnknownProgram(user *yamledit.Node) bool {
	if user.Get("exec", "args") == nil {
		return false
	}
	exec := ExecOf(user)
	if exec == nil {
		return true
	}
	parsed, err := authenticator.ParseExec(*exec)
	return err != nil || len(parsed.Wrapper) > 0
}

// valuesIn returns the text of each scalar at or below a node.
func valuesIn(root *yamledit.Node) (texts []string) {
	root.Any(func(n *yamledit.Node) bool {
		if n.Text() != "" {
			texts = append(texts, n.Text())
		}
		return false
	})
	return texts
}
