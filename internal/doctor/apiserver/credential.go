package apiserver

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

// Credential is what a request presents to the API server. The zero value is anonymous.
type Credential struct {
	Token       string
	Certificate *tls.Certificate
}

// PluginError is a run of an exec block that gave no credential. It never quotes the plugin's stdout.
type PluginError struct {
	Fault PluginFault
	// Stderr is what the plugin said. It may hold secrets, so Error leaves it out.
	Stderr []byte
	// Answered is the apiVersion of the plugin's answer, for WrongVersion.
	Answered string

	err error
}

// PluginFault is the way in which a plugin failed.
type PluginFault int

// The faults, in the order that they can happen.
const (
	NotRunnable  PluginFault = iota // the program is missing, or cannot be started
	TimedOut                        // it had not ended when the context did
	Exited                          // it ended with an error
	BadOutput                       // it printed something other than a credential
	WrongVersion                    // it answered in another apiVersion than it was asked for
)

func (e *PluginError) Error() string { return e.err.Error() }
func (e *PluginError) Unwrap() error { return e.err }

// pluginEnviron returns base with the exec block's variables laid over it: of two with one name, the last counts.
func pluginEnviron(block authenticator.Exec, base []string) []string {
	env := slices.Clone(base)
	for _, variable := range block.Env {
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}

// RunPlugin runs an exec block as client-go does when it has no terminal: the program is looked up
// on our PATH, not the block's, and no shell is involved. A failure is a *PluginError.
func (s *Server) RunPlugin(ctx context.Context, block authenticator.Exec, environ []string) (Credential, error) {
	spec := map[string]any{"interactive": false}
	if block.ProvideClusterInfo {
		spec["cluster"] = s.pluginInfo()
	}
	request, err := json.Marshal(map[string]any{"kind": "ExecCredential", "apiVersion": block.APIVersion, "spec": spec})
	if err != nil {
		return Credential{}, &PluginError{Fault: NotRunnable, err: err}
	}
	out, err := child.Run(ctx, block.Command, block.Args, append(pluginEnviron(block, environ), authenticator.ExecInfoVariable+"="+string(request)))

	failure := &PluginError{Stderr: out.Stderr}
	switch _, exited := errors.AsType[*exec.ExitError](err); {
	case exited:
		failure.Fault, failure.err = Exited, fmt.Errorf("%s failed (%w)", block.Command, err)
	case err != nil && ctx.Err() != nil:
		failure.Fault, failure.err = TimedOut, fmt.Errorf("%s did not end: %w", block.Command, err)
	case err != nil:
		failure.Fault, failure.err = NotRunnable, err
	default:
		credential, answered, err := readAnswer(out.Stdout)
		switch {
		case err != nil:
			failure.Fault, failure.err = BadOutput, fmt.Errorf("%s %w", block.Command, err)
		case answered != block.APIVersion:
			failure.Fault, failure.Answered = WrongVersion, answered
			failure.err = fmt.Errorf("the kubeconfig asks for %s, but %s answered in %s", block.APIVersion, block.Command, answered)
		default:
			return credential, nil
		}
	}
	return Credential{}, failure
}

// pluginCluster is the cluster as a plugin is told of it under provideClusterInfo.
type pluginCluster struct {
	Server                string `json:"server"`
	TLSServerName         string `json:"tls-server-name,omitempty"`
	InsecureSkipTLSVerify bool   `json:"insecure-skip-tls-verify,omitempty"`
	Authority             []byte `json:"certificate-authority-data,omitempty"`
	ProxyURL              string `json:"proxy-url,omitempty"`
	DisableCompression    bool   `json:"disable-compression,omitempty"`
	Config                any    `json:"config"`
}

func (s *Server) pluginInfo() pluginCluster {
	info := pluginCluster{
		Server: s.entry.Server, TLSServerName: s.entry.TLSServerName, InsecureSkipTLSVerify: s.entry.InsecureSkipTLSVerify,
		Authority: s.authority, ProxyURL: s.entry.ProxyURL, DisableCompression: s.entry.DisableCompression,
	}
	for _, extension := range s.entry.Extensions {
		if extension.Name == authenticator.ExecAPIGroup+"exec" {
			info.Config = extension.Extension
		}
	}
	return info
}
