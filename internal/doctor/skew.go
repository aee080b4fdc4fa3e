package doctor

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/child"
	"github.com/pulumieksauth/pulumi-eksauth/internal/token"
)

// serverRelease asks the server, which may tell only a signed-in user, and failing that EKS.
func (e *exam) serverRelease() (apiserver.Release, error) {
	return e.release.get(func() (apiserver.Release, error) {
		greeting, _ := e.greet()
		if greeting.Version == "" && e.accepted() {
			ctx, cancel := e.briefly()
			defer cancel()
			credential, _ := e.credential()
			greeting, _ = e.server.Greet(ctx, credential) // A failure leaves the version empty.
		}
		if greeting.Version != "" {
			return apiserver.ParseRelease(greeting.Version)
		}
		if listed, err := e.lookUp(); err == nil && !listed.elsewhere {
			return apiserver.ParseRelease(listed.Version)
		}
		return apiserver.Release{}, errors.New("neither the server nor EKS would tell it")
	})
}

// compare reads a tool's Kubernetes release and the server's, and lets judge decide.
func (e *exam) compare(tool string, read func(path string) (apiserver.Release, error), judge func(tool, server apiserver.Release) Check) Check {
	path, err := exec.LookPath(tool)
	if err != nil {
		return found(Skip, "%s is not on PATH", tool)
	}
	server, err := e.serverRelease()
	if err != nil {
		return found(Skip, "the server's version is not known: %v", err)
	}
	release, err := read(path)
	if err != nil {
		return found(Skip, "the Kubernetes version of %s could not be read: %v", path, err)
	}
	return judge(release, server)
}

func (e *exam) ask(path string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(e.ctx, e.programTimeout())
	defer cancel()
	out, err := child.Run(ctx, path, args, os.Environ())
	return out.Stdout, err
}

func (e *exam) checkKubectl() Check {
	return e.compare("kubectl", e.kubectlRelease, func(kubectl, server apiserver.Release) Check {
		span := apiserver.KubectlSpan(server)
		install := fmt.Sprintf("install a kubectl from %s. This downloads the latest %s:\n%s", span, server, kubectlDownload(server))
		switch {
		case e.block != nil && e.block.APIVersion == token.ExecV1 && kubectl.Major == 1 && kubectl.Minor < 22:
			return found(Fail, "kubectl %s cannot run an exec block that asks for %s, which came with 1.22", kubectl, token.ExecV1).fix(install)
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

func (e *exam) kubectlRelease(path string) (apiserver.Release, error) {
	out, err := e.ask(path, "version", "--client", "--output=json")
	if err != nil {
		return apiserver.Release{}, err
	}
	var answer struct{ ClientVersion struct{ GitVersion string } }
	if json.Unmarshal(out, &answer) != nil {
		return apiserver.Release{}, errors.New("its version is not JSON")
	}
	return apiserver.ParseRelease(answer.ClientVersion.GitVersion)
}

func (e *exam) checkHelm() Check {
	return e.compare("helm", e.helmRelease, func(client, server apiserver.Release) Check {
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

// helmRelease reads which Kubernetes client Helm was built with.
func (e *exam) helmRelease(path string) (apiserver.Release, error) {
	// Go records the dependencies in the binary. client-go v0.34 belongs to Kubernetes 1.34.
	if info, err := buildinfo.ReadFile(path); err == nil && strings.HasPrefix(info.Main.Path, "helm.sh/helm") {
		for _, module := range info.Deps {
			if minor, ok := strings.CutPrefix(module.Version, "v0."); ok && module.Path == "k8s.io/client-go" {
				return apiserver.ParseRelease("1." + minor)
			}
		}
	}
	// Behind a version manager's shim there is only Helm's own word, which Helm 3 does not give.
	out, err := e.ask(path, "version")
	if err != nil {
		return apiserver.Release{}, err
	}
	_, rest, told := strings.Cut(string(out), `KubeClientVersion:"`)
	if !told {
		return apiserver.Release{}, errors.New("it is not Helm's own binary, and its version names no Kubernetes client")
	}
	version, _, _ := strings.Cut(rest, `"`)
	return apiserver.ParseRelease(version)
}
