package fix

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// SetClock answers a clock that is wrong.
func SetClock() Advice {
	command := map[string]string{"darwin": "sudo sntp -sS time.apple.com", "windows": "w32tm /resync"}[runtime.GOOS]
	return Say("set the clock from the network:\n" + cmp.Or(command, "sudo timedatectl set-ntp true"))
}

// KubectlDownloadCommand downloads the latest kubectl of a release.
func KubectlDownloadCommand(release apiserver.Release) string {
	const site = "https://dl.k8s.io/release/"
	curl, program, label := "curl", "kubectl", ""
	if runtime.GOOS == "windows" {
		curl, program, label = "curl.exe", "kubectl.exe", " # in PowerShell"
	}
	return fmt.Sprintf(`%[1]s -fLO "%[2]s$(%[1]s -fsL %[2]sstable-%[3]s.txt)/bin/%[4]s/%[5]s/%[6]s"`,
		curl, site, release, runtime.GOOS, runtime.GOARCH, program) + label
}

// MakeExecutableCommand lets the exec block's program run.
func MakeExecutableCommand(p *probe.Probe) shell.Line {
	return paste(p, command("chmod +x").arg(p.Block.Command))
}

// BypassProxy answers an HTTPS_PROXY that does not lead to the server.
func BypassProxy(p *probe.Probe) Advice {
	if runtime.GOOS == "windows" { // A pasted command would leave the variable set in one window alone.
		return Say("correct HTTPS_PROXY, or go around the proxy by adding " + p.Server.URL.Hostname() + " to the NO_PROXY variable")
	}
	hosts := strings.TrimPrefix(cmp.Or(os.Getenv("NO_PROXY"), os.Getenv("no_proxy"))+","+p.Server.URL.Hostname(), ",")
	return Say("correct HTTPS_PROXY, or go around the proxy:", paste(p, command("export").arg("NO_PROXY="+hosts)))
}
