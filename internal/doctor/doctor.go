// Package doctor says why a kubeconfig does not get into its EKS cluster.
//
// It takes kubectl's path one step at a time: read the entries, run the exec block, dial, sign in.
// A check that needs a failed one is skipped, so the first failure is the cause. EKS and STS are
// asked only to explain what was seen. kubectl needs neither, so their silence fails no check.
//
// Nothing is written and nobody is prompted. Every text is redacted on its way into the report.
package doctor

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// Options says what to examine. The zero value is the context that kubectl would use.
type Options struct {
	// Kubeconfig and Context mean what kubectl's flags do.
	Kubeconfig, Context string
	// Piped, if not nil, is a kubeconfig from standard input, which is examined in place of any file.
	Piped []byte
	// Timeout bounds each request to a server, and is 5 seconds if zero. A program gets half as long again.
	Timeout time.Duration
	Network apiserver.Network
}

// exam is the diagnosis of one context.
type exam struct {
	ctx     context.Context
	options Options
	source  source
	machine *machine
	redact  secret.Redactor

	// subject is set by the config check, which all the others need.
	subject

	// seen has what the methods of the same names found out. Each looks once, when a check first asks.
	seen struct {
		policy         once[policy]
		credential     once[apiserver.Credential]
		greeting       once[apiserver.Greeting]
		kubernetesUser once[apiserver.User]
		signer         once[principal]
		listing        once[listing]
		access         once[access]
		serverRelease  once[apiserver.Release]
	}
}

// once remembers the outcome of an observation.
type once[T any] struct {
	done  bool
	value T
	err   error
}

func (o *once[T]) get(observe func() (T, error)) (T, error) {
	if !o.done {
		o.value, o.err = observe()
		o.done = true
	}
	return o.value, o.err
}

// step is a check, and those that it needs. The ids and their order are promised to users.
type step struct {
	id    string
	needs []string
	check func() Check
}

func (e *exam) configStep() step { return step{"config", nil, e.checkConfig} }

// tokenSteps lead from a user entry to its token.
func (e *exam) tokenSteps() []step {
	return []step{
		{"command", []string{"config"}, e.checkCommand},
		{"api-version", []string{"command"}, e.checkAPIVersion},
		{"region", []string{"api-version"}, e.checkRegion},
		{"credentials", []string{"region"}, e.checkCredentials},
	}
}

// clusterSteps lead from a kubeconfig into its cluster.
func (e *exam) clusterSteps() []step {
	return slices.Concat([]step{e.configStep()}, e.tokenSteps(), []step{
		{"endpoint", []string{"config"}, e.checkEndpoint},
		{"tls", []string{"endpoint"}, e.checkTLS},
		{"clock", []string{"tls"}, e.checkClock},
		{"authentication", []string{"credentials", "clock"}, e.checkAuthentication},
		// A missing entry explains a failed authentication, so this check does not need that one.
		{"access-entry", []string{"credentials", "clock"}, e.checkAccessEntry},
	})
}

func (e *exam) allSteps() []step {
	return append(e.clusterSteps(), step{"kubectl-skew", []string{"tls"}, e.checkKubectl}, step{"helm-skew", []string{"tls"}, e.checkHelm})
}

// Run makes every check. Its only error is ctx's.
func Run(ctx context.Context, options Options) (Report, error) {
	e := newExam(ctx, options, load(options), newMachine(ctx, options))
	return e.run(e.allSteps()), ctx.Err()
}

// CheckConfig makes the config check alone, which runs no program and dials nothing.
func CheckConfig(options Options) Check {
	e := newExam(context.Background(), options, load(options), nil)
	return e.run([]step{e.configStep()}).Checks[0]
}

func newExam(ctx context.Context, options Options, source source, machine *machine) *exam {
	e := &exam{ctx: ctx, options: options, source: source, machine: machine}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		e.redact.AddValue(name, value)
	}
	return e
}

// newResourceExam examines the output of a Kubeconfig resource.
func newResourceExam(ctx context.Context, options Options, config kubeconfig.Config) *exam {
	return newExam(ctx, options, source{files: kubeconfig.List{{Config: config}}, fromResource: true}, newMachine(ctx, options))
}

// run makes the checks in order. It leaves out those that ctx's end would have decided.
func (e *exam) run(steps []step) Report {
	var report Report
	cause := map[string]string{} // For each check that failed or was skipped for a failure, the check that failed.
	for _, step := range steps {
		for _, needed := range step.needs {
			cause[step.id] = cmp.Or(cause[step.id], cause[needed])
		}
		check := found(Skip, "not checked, because %s failed", cause[step.id])
		if cause[step.id] == "" {
			check = step.check()
		}
		if e.ctx.Err() != nil {
			break
		}
		if check.Status == Fail {
			cause[step.id] = step.id
		}
		report.Checks = append(report.Checks, Check{ID: step.id, Status: check.Status, Detail: e.showLine(check.Detail), Fix: e.showFix(check.Fix)})
	}
	return report
}

func (o Options) requestTimeout() time.Duration { return cmp.Or(o.Timeout, 5*time.Second) }

// programTimeout is longer than a server's, since a program must start and may ask servers itself.
func (o Options) programTimeout() time.Duration { return o.requestTimeout() * 3 / 2 }

// requestContext bounds one request to a server.
func (e *exam) requestContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(e.ctx, e.options.requestTimeout())
}
