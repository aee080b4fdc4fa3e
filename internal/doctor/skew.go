package doctor

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// compareReleases reads a tool's Kubernetes release and the server's, and lets judge decide.
func compareReleases(p *probe.Probe, toolRelease func() (apiserver.Release, error), judge func(tool, server apiserver.Release) Check) Check {
	tool, err := toolRelease()
	if err != nil {
		return found(Skip, "%v", err)
	}
	server, err := p.ServerRelease()
	if err != nil {
		return found(Skip, "the server's version is not known: %v", err)
	}
	return judge(tool, server)
}

func checkKubectl(p *probe.Probe) Check {
	return compareReleases(p, p.Machine.Kubectl, func(kubectl, server apiserver.Release) Check {
		span := apiserver.KubectlSpan(server)
		install := fmt.Sprintf("install a kubectl from %s. This downloads the latest %s:\n%s", span, server, fix.KubectlDownloadCommand(server))
		switch {
		case p.Block != nil && p.Block.APIVersion == authenticator.ExecV1 && kubectl.Major == 1 && kubectl.Minor < 22:
			return found(Fail, "kubectl %s cannot run an exec block that asks for %s, which came with 1.22", kubectl, authenticator.ExecV1).fix(install)
		case !span.Has(kubectl):
			return found(Warn, "kubectl %s is more than one minor version from the server's %s", kubectl, server).
				because("kubectl is more than one minor version from the server").fix(install)
		default:
			return found(OK, "kubectl %s fits the server's %s, which takes %s", kubectl, server, span)
		}
	})
}

func checkHelm(p *probe.Probe) Check {
	return compareReleases(p, p.Machine.Helm, func(client, server apiserver.Release) Check {
		span := apiserver.HelmSpan(client)
		if span.Has(server) {
			return found(OK, "Helm supports Kubernetes %s, and the server is %s", span, server)
		}
		age := "a newer"
		if server.Major == client.Major && server.Minor < client.Minor {
			age = "an older"
		}
		return found(Warn, "Helm supports Kubernetes %s, but the server is %s", span, server).because("Helm does not support the server's version").
			fix(fmt.Sprintf("install %s Helm, one built against Kubernetes %s to %s", age, server, server.Add(3)))
	})
}
