// Package doctor says why a kubeconfig does not get into its EKS cluster.
//
// It takes kubectl's path one step at a time: read the entries, run the exec block, dial, sign in.
// A check that needs a failed one is skipped, so the first failure is the cause. EKS and STS are
// asked only to explain what was seen. kubectl needs neither, so their silence fails no check.
//
// Package probe observes, the checks in this package judge what it saw, and package fix words the advice. Package
// signin serves the Kubeconfig resource with the same three. Every text is redacted on its way into the report.
package doctor

import (
	"cmp"
	"context"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

// Options says what to examine. The zero value is the context that kubectl would use.
type Options = probe.Options

// step is a check, and the ids of the checks that it needs. The ids and their order are promised to users.
type step struct {
	id    string
	needs []string
	check func(*probe.Probe) Check
}

func configStep() step { return step{"config", nil, checkConfig} }

func tokenSteps() []step {
	return []step{
		{"command", []string{"config"}, checkCommand},
		{"api-version", []string{"command"}, checkAPIVersion},
		{"region", []string{"api-version"}, checkRegion},
		{"credentials", []string{"region"}, checkCredentials},
	}
}

func clusterSteps() []step {
	return slices.Concat([]step{configStep()}, tokenSteps(), []step{
		{"endpoint", []string{"config"}, checkEndpoint},
		{"tls", []string{"endpoint"}, checkTLS},
		{"clock", []string{"tls"}, checkClock},
		{"authentication", []string{"credentials", "clock"}, checkAuthentication},
		// A missing entry explains a failed authentication, so this check does not need that one.
		{"access-entry", []string{"credentials", "clock"}, checkAccessEntry},
	})
}

func allSteps() []step {
	return append(clusterSteps(), step{"kubectl-skew", []string{"tls"}, checkKubectl}, step{"helm-skew", []string{"tls"}, checkHelm})
}

// Run makes every check. It fails only if ctx ends, or the look-up profile does not exist.
func Run(ctx context.Context, options Options) (Report, error) {
	if err := options.CheckLookupProfile(); err != nil {
		return Report{}, err
	}
	return run(ctx, probe.New(ctx, options, probe.Load(options), probe.NewMachine(ctx, options)), allSteps()), ctx.Err()
}

// CheckToken makes the checks that lead from a user entry to its token. The probe must be open.
func CheckToken(ctx context.Context, p *probe.Probe) Report { return run(ctx, p, tokenSteps()) }

// CheckCluster makes the checks that lead from a kubeconfig into its cluster.
func CheckCluster(ctx context.Context, p *probe.Probe) Report { return run(ctx, p, clusterSteps()) }

// run makes the checks in order. If ctx ends, the report stops before the check that was under way.
func run(ctx context.Context, p *probe.Probe, steps []step) Report {
	var report Report
	failed := map[string]string{} // For each check that failed or was skipped for a failure, the check that failed.
	for _, step := range steps {
		for _, needed := range step.needs {
			failed[step.id] = cmp.Or(failed[step.id], failed[needed])
		}
		check := found(Skip, "not checked, because %s failed", failed[step.id])
		if failed[step.id] == "" {
			check = step.check(p)
		}
		if ctx.Err() != nil {
			break
		}
		if check.Status == Fail {
			failed[step.id] = step.id
		}
		check.ID = step.id
		report.Checks = append(report.Checks, check.redacted(p))
	}
	return report
}

// redacted makes a check fit to print. The words of a fix's commands were redacted when those were made.
func (c Check) redacted(p *probe.Probe) Check {
	c.Detail, c.cause = p.ShowLine(c.Detail), p.ShowLine(c.cause)
	c.advice.Sentence = p.Redact.Text(c.advice.Sentence)
	return c.advise(c.advice)
}
