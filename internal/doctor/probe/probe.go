// Package probe observes what happens when kubectl uses one context: it reads the entries, runs the exec block, dials
// the server and asks AWS. It judges nothing and gives no advice.
//
// Nothing is written and nobody is prompted. The token program is run once, however many checks ask about it.
package probe

import (
	"cmp"
	"context"
	"os"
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
	// LookupProfile, if set, is the AWS profile that reads from EKS in place of the exec block's identity.
	LookupProfile string
	// Timeout bounds each request to a server, and is 5 seconds if zero.
	Timeout time.Duration
	// ProgramTime bounds each run of a program, and is half as long again as Timeout if zero.
	ProgramTime time.Duration
	Network     apiserver.Network
}

// Probe observes one context. It is not safe for concurrent use.
type Probe struct {
	Options Options
	Source  Source
	Machine *Machine
	// Redact knows the secrets in the environment and in the context's entries.
	Redact secret.Redactor
	// Subject is set by Open, which every observation needs.
	Subject

	ctx context.Context
	// echoes knows the values that a script or a wrapper was given, which are hidden in what it prints.
	echoes secret.Redactor
	// silent is set once AWS has left a question unanswered.
	silent bool
	// seen has what the methods of the same names found out. Each looks once, when it is first asked.
	seen struct {
		kuberc         once[KubercRuling]
		credential     once[apiserver.Credential]
		stalled        once[struct{}]
		greeting       once[apiserver.Greeting]
		kubernetesUser once[apiserver.User]
		principal      once[Principal]
		listing        once[Listing]
		access         once[Access]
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

// New returns a probe for the context that options name. Its observations stop when ctx ends.
func New(ctx context.Context, options Options, source Source, machine *Machine) *Probe {
	p := &Probe{ctx: ctx, Options: options, Source: source, Machine: machine}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		p.Redact.AddValue(name, value)
	}
	p.Redact.AddPublic(source.Files.Paths()...)
	return p
}

// ForResource returns a probe for the output of a Kubeconfig resource.
func ForResource(ctx context.Context, options Options, config kubeconfig.Config) *Probe {
	return New(ctx, options, Source{Files: kubeconfig.ListOf(config), FromResource: true}, NewMachine(ctx, options))
}

// RequestTimeout is how long a server gets to answer.
func (o Options) RequestTimeout() time.Duration { return cmp.Or(o.Timeout, 5*time.Second) }

// ProgramTimeout is longer than a server's, since a program must start and may ask servers itself.
func (o Options) ProgramTimeout() time.Duration { return cmp.Or(o.ProgramTime, o.RequestTimeout()*3/2) }

// requestContext bounds one request to a server.
func (p *Probe) requestContext() (context.Context, context.CancelFunc) {
	return context.WithTimeout(p.ctx, p.Options.RequestTimeout())
}
