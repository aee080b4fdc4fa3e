package fleet

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

func remember(kubeconfigPath string, request Request) error {
	path, err := requestPath(kubeconfigPath)
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(struct {
		// Kubeconfig is for a person who reads the file.
		Kubeconfig string `json:"kubeconfig"`
		Request
	}{kubeconfigPath, request}, "", "  ")
	if err != nil {
		return err
	}
	return privatefile.Write(path, append(data, '\n'))
}

// lastRequest returns the latest request for any of the kubeconfigs, or the zero one if there has been none.
func lastRequest(kubeconfigPaths ...string) (request Request, err error) {
	var latest string
	var latestTime time.Time
	for _, kubeconfigPath := range kubeconfigPaths {
		path, err := requestPath(kubeconfigPath)
		if err != nil {
			return request, nil // With no home folder, nothing was remembered.
		}
		if info, err := os.Stat(path); err == nil && info.ModTime().After(latestTime) {
			latest, latestTime = path, info.ModTime()
		} else if errors.Is(err, fs.ErrPermission) {
			return request, cannotRecall(path, err)
		}
	}
	if latest == "" {
		return request, nil
	}
	data, err := os.ReadFile(latest)
	if err != nil {
		return request, cannotRecall(latest, err)
	}
	if json.Unmarshal(data, &request) != nil || len(request.Faults()) > 0 || (request.SSOSession == "") == (len(request.Profiles) == 0) {
		return Request{}, cannotRecall(latest, errors.New("it is damaged"))
	}
	return request, nil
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

// CommandFor returns a sync command that brings one context up to date, or with prune removes it if it is gone. That is
// the bare command if the last request for the kubeconfig takes the context in, so that this request stays remembered.
func CommandFor(origin synced.Origin, kubeconfigPath string, prune bool) shell.Line {
	cluster := origin.Cluster()
	request := Request{SSOSession: origin.SSOSession, Regions: []string{cluster.Region}, Accounts: []string{cluster.Account}}
	if origin.Profile != "" {
		request.Profiles = []string{origin.Profile}
	}
	last, _ := lastRequest(kubeconfigPath) // A request that cannot be read covers nothing.
	regions := last.Regions
	if len(regions) == 0 { // Each profile is searched in its own region, which is where its contexts came from.
		regions = request.Regions
	}
	if last.covers(origin, regions) && !last.excludes(accountRole{cluster.Account, origin.SSORole}) {
		request = Request{}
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
