package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// This file has what sync keeps between runs: the last request for each kubeconfig, and what it removed. Neither goes
// beside the kubeconfig, since some tools read every file in that folder.

func memoryFolder() (string, error) {
	base, err := os.UserConfigDir()
	return filepath.Join(base, "eksauth", "sync"), err
}

// requestPath returns the file that holds a kubeconfig's last request.
func requestPath(kubeconfigPath string) (string, error) {
	folder, err := memoryFolder()
	digest := sha256.Sum256([]byte(privatefile.RealPath(kubeconfigPath)))
	return filepath.Join(folder, fmt.Sprintf("%x.json", digest[:8])), err
}

// memory is the form of that file. Its keys are frozen.
type memory struct {
	// Kubeconfig is for a person who reads the file.
	Kubeconfig string `json:"kubeconfig"`
	Request
	// Earlier has the last request for each other session or set of profiles, the latest first.
	Earlier []Request `json:"earlier,omitempty"`
}

func remember(kubeconfigPath string, request Request) error {
	path, err := requestPath(kubeconfigPath)
	if err != nil {
		return err
	}
	earlier, _ := recall(kubeconfigPath) // What cannot be read is replaced.
	data, err := json.MarshalIndent(memory{kubeconfigPath, request, slices.DeleteFunc(earlier, request.hasSourceOf)}, "", "  ")
	if err != nil {
		return err
	}
	return privatefile.Write(path, append(data, '\n'))
}

// recall returns a kubeconfig's last request for each session or set of profiles, the latest first.
func recall(kubeconfigPath string) ([]Request, error) {
	path, err := requestPath(kubeconfigPath)
	if err != nil {
		return nil, nil // With no home folder, nothing was remembered.
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, cannotRecall(path, err)
	}
	var stored memory
	err = json.Unmarshal(data, &stored)
	requests := append([]Request{stored.Request}, stored.Earlier...)
	if err != nil || slices.ContainsFunc(requests, func(r Request) bool {
		return len(r.valueFaults()) > 0 || (r.SSOSession == "") == (len(r.Profiles) == 0)
	}) {
		return nil, cannotRecall(path, errors.New("it is damaged"))
	}
	return requests, nil
}

func cannotRecall(path string, err error) error {
	return problem.WithHint(fmt.Errorf("cannot read the last request from %s: %w", path, err), "run sync with its flags, such as --region")
}

// keepRemoved saves what a run is about to remove in a new owner-only file, and returns its path.
func keepRemoved(backup *kubeconfig.Document) (string, error) {
	folder, err := memoryFolder()
	path := filepath.Join(folder, "removed-"+time.Now().UTC().Format("20060102-150405.000000")+".yaml")
	if err == nil {
		err = privatefile.Write(path, []byte(backup.Root.YAML()))
	}
	if err != nil {
		return "", problem.WithHint(fmt.Errorf("cannot keep a copy of what --prune would remove: %w", err),
			"nothing was changed; make %s writable, or leave out --prune", folder)
	}
	return path, nil
}

// CommandFor returns a sync command that brings one context up to date, or with prune removes it if it is gone. If a
// remembered request takes the context in, the command repeats that one, which so stays remembered.
func CommandFor(origin synced.Origin, kubeconfigPath string, prune bool) shell.Line {
	request := requestFor(origin)
	remembered, _ := recall(kubeconfigPath) // A request that cannot be read covers nothing.
	switch i := slices.IndexFunc(remembered, func(last Request) bool { return last.hasSourceOf(request) && last.includes(request) }); {
	case i == 0:
		request = Request{}
	case i > 0:
		request = remembered[i]
	}
	line := request.commandLine()
	if prune {
		line = line.Args("--prune")
	}
	if kubeconfigPath != "" {
		line = line.Flag("--kubeconfig", kubeconfigPath)
	}
	return line
}
