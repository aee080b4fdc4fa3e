package provider

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// runsFromSource reports whether the folder that the engine starts the plugin from holds its source. That is so after
// `pulumi package add` with a git URL, which stores the plugin under the URL's name.
func runsFromSource(programFolder string) bool {
	_, err := os.Stat(filepath.Join(programFolder, "PulumiPlugin.yaml"))
	return programFolder != "" && err == nil
}

// checkPluginCanRun refuses the authenticator "pulumi" if `pulumi plugin run` would find no plugin called eksauth.
func (r *kubeconfigResource) checkPluginCanRun(in values[kubeconfigInputs]) (faults problem.Fields) {
	if in.V.Authenticator == authenticator.PulumiPlugin && r.fromSource.Load() && !pluginIsInstalled() {
		faults.Add("authenticator", `is "pulumi", which runs the plugin by the name eksauth, but this plugin was added from its source, and Pulumi does not know it by that name`,
			`set authenticator to "eksauth" and put that CLI on PATH, leave authenticator out to use the AWS CLI, or install the plugin with make install`)
	}
	return faults
}

// pluginIsInstalled looks where `pulumi plugin run` does: on PATH, and among Pulumi's plugins.
func pluginIsInstalled() bool {
	if _, err := exec.LookPath(authenticator.PluginProgram); err == nil {
		return true
	}
	folder, _ := workspace.GetPulumiPath("plugins")
	plugins, _ := os.ReadDir(folder)
	return slices.ContainsFunc(plugins, func(plugin os.DirEntry) bool {
		return plugin.IsDir() && strings.HasPrefix(plugin.Name(), "resource-eksauth-v")
	})
}
