// Package kuberc reads the plugin policy in kubectl's preferences, which says what an exec block may run.
// kubectl obeys it from 1.35. Helm and Pulumi do not read it.
package kuberc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// FirstMinor is the first kubectl 1.x that obeys the policy.
const FirstMinor = 35

type preference struct {
	APIVersion string  `yaml:"apiVersion"`
	Kind       string  `yaml:"kind"`
	Policy     string  `yaml:"credentialPluginPolicy"`
	Allowlist  []entry `yaml:"credentialPluginAllowlist"`
}

// entry is an item of the allowlist. kubectl 1.35 calls its one field name, and later ones command.
type entry struct {
	Name    string `yaml:"name"`
	Command string `yaml:"command"`
}

func (e entry) program() string { return cmp.Or(e.Command, e.Name) }

// Check returns an error if the preferences of the user with this home folder keep kubectl from running an exec
// block's command.
func Check(home, command string) error {
	named := os.Getenv("KUBERC")
	if named == "off" || strings.EqualFold(os.Getenv("KUBECTL_KUBERC"), "false") {
		return nil
	}
	path := cmp.Or(named, filepath.Join(home, ".kube", "kuberc"))
	p, err := read(path)
	if err != nil && named == "" { // kubectl goes on without a file that was not asked for.
		return nil
	}
	if err != nil {
		return problem.WithHint(fmt.Errorf("kubectl cannot use the file that KUBERC names: %w", err), "correct the file, or unset KUBERC")
	}
	if fault := p.fault(); fault != "" {
		return problem.New(fmt.Sprintf("%s %s, so kubectl 1.%d and later refuse to work", path, fault, FirstMinor),
			"set credentialPluginPolicy to AllowAll or DenyAll with no list, or to Allowlist with the programs in credentialPluginAllowlist")
	}
	if p.allows(filepath.Clean(command)) {
		return nil
	}
	return problem.New(fmt.Sprintf("the credentialPluginPolicy in %s forbids %s, so kubectl 1.%d and later will not run it", path, command, FirstMinor),
		fmt.Sprintf("if you trust the program, set that policy to Allowlist and add {name: %q} to credentialPluginAllowlist", command))
}

// read returns the first of the file's documents that kubectl knows.
func read(path string) (preference, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return preference{}, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for documents := 0; ; documents++ {
		var p preference
		err := decoder.Decode(&p)
		switch _, misshapen := errors.AsType[*yaml.TypeError](err); {
		case errors.Is(err, io.EOF) && documents == 0:
			return preference{}, nil
		case err != nil && !misshapen:
			return preference{}, fmt.Errorf("%s holds no valid Preference", path)
		case misshapen || p.Kind != "Preference":
		case p.APIVersion == "kubectl.config.k8s.io/v1beta1":
			return p, nil
		case p.APIVersion == "kubectl.config.k8s.io/v1alpha1": // It has no policy.
			return preference{}, nil
		}
	}
}

// fault says what makes kubectl refuse the policy itself, or is "".
func (p preference) fault() string {
	switch {
	case !slices.Contains([]string{"", "AllowAll", "DenyAll", "Allowlist"}, p.Policy):
		return fmt.Sprintf("has the unknown credentialPluginPolicy %q", p.Policy)
	case p.Policy != "Allowlist" && p.Allowlist != nil:
		return "has a credentialPluginAllowlist, but its policy is not Allowlist"
	case p.Policy == "Allowlist" && len(p.Allowlist) == 0:
		return "has the policy Allowlist, but lists no program"
	case slices.ContainsFunc(p.Allowlist, func(e entry) bool { return e.program() != filepath.Clean(e.program()) }):
		return "allows a program whose path is empty or not in its shortest form"
	}
	return ""
}

// allows matches a command as written, or by where it and an entry lead on PATH. Links are not followed.
func (p preference) allows(command string) bool {
	if p.Policy != "Allowlist" {
		return p.Policy != "DenyAll"
	}
	path, err := exec.LookPath(command)
	return slices.ContainsFunc(p.Allowlist, func(e entry) bool {
		allowed, _ := exec.LookPath(e.program())
		return e.program() == command || err == nil && allowed == path
	})
}
