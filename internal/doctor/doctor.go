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
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/apiserver"
)

// Options says what to examine. The zero value is the context that kubectl would use.
type Options struct {
	// Kubeconfig and Context mean what kubectl's flags do.
	Kubeconfig, Context string
	// Timeout bounds each question put to a server, and is 5 seconds if zero. A program gets half as long again.
	Timeout time.Duration
	Network apiserver.Network
}

// exam is one diagnosis. Each observation is made once, when a check first asks for it.
type exam struct {
	ctx     context.Context
	options Options
	redact  *redactor
	// load gives the files to examine, in the order of KUBECONFIG.
	load func() ([]file, error)

	// subject is set by the config check, which all the others need.
	subject

	signIn   once[apiserver.Credential]
	greeting once[apiserver.Greeting]
	user     once[apiserver.User]
	caller   once[principal]
	listing  once[listing]
	access   once[access]
	release  once[apiserver.Release]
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

type step struct {
	id    string
	needs []string
	check func() Check
}

// path lists the checks between a kubeconfig and its cluster. Their ids and order are promised to users.
func (e *exam) path() []step {
	return []step{
		{"config", nil, e.checkConfig},
		{"command", []string{"config"}, e.checkCommand},
		{"api-version", []string{"command"}, e.checkAPIVersion},
		{"region", []string{"api-version"}, e.checkRegion},
		{"credentials", []string{"region"}, e.checkCredentials},
		{"endpoint", []string{"config"}, e.checkEndpoint},
		{"tls", []string{"endpoint"}, e.checkTLS},
		{"clock", []string{"tls"}, e.checkClock},
		{"authentication", []string{"credentials", "clock"}, e.checkAuthentication},
		// A missing entry explains a failed authentication, so this check does not need that one.
		{"access-entry", []string{"credentials", "clock"}, e.checkAccessEntry},
	}
}

// Run makes every check. Its only error is ctx's.
func Run(ctx context.Context, options Options) (Report, error) {
	e := newExam(ctx, options, func() ([]file, error) { return loadFiles(options.Kubeconfig) })
	report := e.run(append(e.path(),
		step{"kubectl-skew", []string{"tls"}, e.checkKubectl},
		step{"helm-skew", []string{"tls"}, e.checkHelm},
	))
	return report, ctx.Err()
}

func newExam(ctx context.Context, options Options, load func() ([]file, error)) *exam {
	options.Timeout = cmp.Or(options.Timeout, 5*time.Second)
	e := &exam{ctx: ctx, options: options, redact: newRedactor(), load: load}
	e.redact.learnEnv(os.Environ())
	return e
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
		report.Checks = append(report.Checks, Check{
			ID: step.id, Status: check.Status, Detail: oneLine(e.redact.clean(check.Detail)), Fix: e.redact.clean(check.Fix),
		})
	}
	return report
}

// briefly returns the context for one question to a server.
func (e *exam) briefly() (context.Context, context.CancelFunc) {
	return context.WithTimeout(e.ctx, e.options.Timeout)
}

// programTimeout is longer than a server's, since a program must start and may ask servers itself.
func (e *exam) programTimeout() time.Duration { return e.options.Timeout * 3 / 2 }
