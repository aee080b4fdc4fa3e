package probe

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
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"golang.org/x/sync/semaphore"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/renew"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

// Machine is what the probes of one run share. It is safe for concurrent use.
type Machine struct {
	// Kubectl and Helm return the Kubernetes release that the tool on PATH was built for.
	Kubectl, Helm func() (apiserver.Release, error)

	// lookup holds the credentials of Options.LookupProfile, which are fetched once for all contexts, or twice if
	// only some of those have --no-cache.
	lookup struct {
		sync.Mutex
		cached, uncached once[aws.Config]
	}

	turns   *semaphore.Weighted
	timeout time.Duration
	// renewalEnds holds, for each login that was due for renewal, when the time for that is up.
	renewalEnds sync.Map
}

// NewMachine returns a Machine that has run nothing yet.
func NewMachine(ctx context.Context, options Options) *Machine {
	m := &Machine{turns: semaphore.NewWeighted(int64(max(2, runtime.GOMAXPROCS(0)))), timeout: options.ProgramTimeout()}
	release := func(tool string, read func(context.Context, string) (apiserver.Release, error)) func() (apiserver.Release, error) {
		return sync.OnceValues(func() (apiserver.Release, error) {
			path, err := exec.LookPath(tool)
			if err != nil {
				return apiserver.Release{}, fmt.Errorf("%s is not on PATH", tool)
			}
			ctx, done := m.programTurn(ctx, "")
			defer done()
			release, err := read(ctx, path)
			if err != nil {
				return release, fmt.Errorf("the Kubernetes version of %s could not be read: %w", path, err)
			}
			return release, nil
		})
	}
	m.Kubectl, m.Helm = release("kubectl", kubectlRelease), release("helm", helmRelease)
	return m
}

// programTurn waits for a free core, and only then starts a program's time. Dozens of AWS CLIs at once would all
// miss their deadline.
//
// A program that is stopped while it renews a login loses that login, as a refresh token may work only once. So the time
// for a renewal comes first. Contexts that share a login share that time, or a silent AWS would be awaited for each.
func (m *Machine) programTurn(ctx context.Context, loginToRenew string) (limited context.Context, done func()) {
	if m.turns.Acquire(ctx, 1) != nil {
		return ctx, func() {}
	}
	timeout := m.timeout
	if loginToRenew != "" {
		end, _ := m.renewalEnds.LoadOrStore(loginToRenew, time.Now().Add(renew.LongestWait))
		timeout += max(0, time.Until(end.(time.Time)))
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	return limited, func() {
		cancel()
		m.turns.Release(1)
	}
}

func kubectlRelease(ctx context.Context, path string) (apiserver.Release, error) {
	// A faulty kuberc would keep kubectl from answering.
	out, err := child.Run(ctx, path, []string{"version", "--client", "--output=json"}, append(os.Environ(), "KUBERC=off"))
	if err != nil {
		return apiserver.Release{}, err
	}
	var answer struct{ ClientVersion struct{ GitVersion string } }
	if json.Unmarshal(out.Stdout, &answer) != nil {
		return apiserver.Release{}, errors.New("its version is not JSON")
	}
	return apiserver.ParseRelease(answer.ClientVersion.GitVersion)
}

func helmRelease(ctx context.Context, path string) (apiserver.Release, error) {
	// Go records the dependencies in the binary. client-go v0.34 belongs to Kubernetes 1.34.
	if info, err := buildinfo.ReadFile(path); err == nil && strings.HasPrefix(info.Main.Path, "helm.sh/helm") {
		for _, module := range info.Deps {
			if minor, ok := strings.CutPrefix(module.Version, "v0."); ok && module.Path == "k8s.io/client-go" {
				return apiserver.ParseRelease("1." + minor)
			}
		}
	}
	// Behind a version manager's shim there is only Helm's own word, which Helm 3 does not give.
	out, err := child.Run(ctx, path, []string{"version"}, os.Environ())
	if err != nil {
		return apiserver.Release{}, err
	}
	_, rest, named := strings.Cut(string(out.Stdout), `KubeClientVersion:"`)
	if !named {
		return apiserver.Release{}, errors.New("it is not Helm's own binary, and its version names no Kubernetes client")
	}
	version, _, _ := strings.Cut(rest, `"`)
	return apiserver.ParseRelease(version)
}

// CheckLookupProfile returns an error if a LookupProfile is named and the AWS files do not define it.
func (o Options) CheckLookupProfile() error {
	if o.LookupProfile == "" {
		return nil
	}
	if _, err := awscreds.Find(o.lookupOptions("")); err != nil {
		return fmt.Errorf("--lookup-profile: %w", err)
	}
	return nil
}

// lookupOptions finds the profile in the user's own shell, as `aws --profile` would. The exec block has no say.
func (o Options) lookupOptions(region string) awscreds.Options {
	return awscreds.Options{Identity: identity.Identity{Profile: o.LookupProfile}, Rules: identity.CLIRules, Region: region}
}

func (m *Machine) lookupConfig(ctx context.Context, options Options, region string, noCache bool) (aws.Config, error) {
	m.lookup.Lock()
	defer m.lookup.Unlock()
	loaded, who := &m.lookup.cached, options.lookupOptions(region)
	if noCache {
		loaded, who.NoCache = &m.lookup.uncached, true
	}
	config, err := loaded.get(func() (aws.Config, error) { return awscreds.LoadConfig(ctx, who) })
	config.Region = region
	return config, err
}
