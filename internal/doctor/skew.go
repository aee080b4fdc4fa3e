package doctor

import (
	"errors"
	"fmt"
	"runtime"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

// serverRelease asks the server, which may tell only a signed-in user, and failing that EKS.
func (e *exam) serverRelease() (apiserver.Release, error) {
	return e.seen.serverRelease.get(func() (apiserver.Release, error) {
		greeting, _ := e.greeting()
		if greeting.Version == "" && e.accepted() {
			ctx, cancel := e.requestContext()
			defer cancel()
			credential, _ := e.credential()
			greeting, _ = e.server.Greet(ctx, credential) // A failure leaves the version empty.
		}
		if greeting.Version != "" {
			return apiserver.ParseRelease(greeting.Version)
		}
		if listed, err := e.listing(); err == nil && !listed.elsewhere {
			return apiserver.ParseRelease(listed.Version)
		}
		return apiserver.Release{}, errors.New("neither the server nor EKS would tell it")
	})
}

// compareReleases reads a tool's Kubernetes release and the server's, and lets judge decide.
func (e *exam) compareReleases(toolRelease func() (apiserver.Release, error), judge func(tool, server apiserver.Release) Check) Check {
	tool, err := toolRelease()
	if err != nil {
		return found(Skip, "%v", err)
	}
	server, err := e.serverRelease()
	if err != nil {
		return found(Skip, "the server's version is not known: %v", err)
	}
	return judge(tool, server)
}

func (e *exam) checkKubectl() Check {
	return e.compareReleases(e.machine.kubectl, func(kubectl, server apiserver.Release) Check {
		span := apiserver.KubectlSpan(server)
		install := fmt.Sprintf("install a kubectl from %s. This downloads the latest %s:\n%s", span, server, kubectlDownload(server))
		switch {
		case e.block != nil && e.block.APIVersion == authenticator.ExecV1 && kubectl.Major == 1 && kubectl.Minor < 22:
			return found(Fail, "kubectl %s cannot run an exec block that asks for %s, which came with 1.22", kubectl, authenticator.ExecV1).fix(install)
		case !span.Has(kubectl):
			return found(Warn, "kubectl %s is more than one minor version from the server's %s", kubectl, server).fix(install)
		default:
			return found(OK, "kubectl %s fits the server's %s, which takes %s", kubectl, server, span)
		}
	})
}

func kubectlDownload(release apiserver.Release) string {
	const site = "https://dl.k8s.io/release/"
	curl, program := "curl", "kubectl"
	if runtime.GOOS == "windows" {
		curl, program = "curl.exe", "kubectl.exe"
	}
	return fmt.Sprintf(`%[1]s -fLO "%[2]s$(%[1]s -fsL %[2]sstable-%[3]s.txt)/bin/%[4]s/%[5]s/%[6]s"`,
		curl, site, release, runtime.GOOS, runtime.GOARCH, program)
}

func (e *exam) checkHelm() Check {
	return e.compareReleases(e.machine.helm, func(client, server apiserver.Release) Check {
		span := apiserver.HelmSpan(client)
		if span.Has(server) {
			return found(OK, "Helm supports Kubernetes %s, and the server is %s", span, server)
		}
		age := "a newer"
		if server.Major == client.Major && server.Minor < client.Minor {
			age = "an older"
		}
		return found(Warn, "Helm supports Kubernetes %s, but the server is %s", span, server).
			fix(fmt.Sprintf("install %s Helm, one built against Kubernetes %s to %s", age, server, server.Add(3)))
	})
}
