package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// contextsAtOnce bounds the requests in flight. The token programs have a tighter bound of their own.
const contextsAtOnce = 32

// Survey holds a report for each EKS context, in the kubeconfig's order. Its JSON form is promised to users.
type Survey struct {
	Contexts []ContextReport `json:"contexts"`

	// notEKS counts the contexts that were left out.
	notEKS int
}

// ContextReport is one context's part of a Survey.
type ContextReport struct {
	// Name is empty in the one report of a kubeconfig that does not load, or has no EKS context.
	Name string `json:"name"`
	// Status is the worst of the checks.
	Status Status `json:"status"`
	// Signer is the ARN of whoever signs, or "" if that is not known.
	Signer string `json:"signer"`
	Report

	// shortSigner is Signer in the few words that fit beside a name.
	shortSigner string
	// awsSilent is set if AWS left a question about this context unanswered.
	awsSilent bool
}

// RunAll makes every check for every EKS context. It fails only if ctx ends, or the look-up profile does not exist.
// It calls progress at the start and after each context, one call at a time.
func RunAll(ctx context.Context, options Options, progress func(done, total int)) (Survey, error) {
	if err := options.CheckLookupProfile(); err != nil {
		return Survey{}, err
	}
	source, machine := probe.Load(options), probe.NewMachine(ctx, options)
	all := source.Files.ContextNames()
	names := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !isEKS(source.Files, name) })
	if len(names) == 0 || source.Err != nil {
		report := run(ctx, probe.New(ctx, options, source, machine), []step{{"config", nil, nothingToSurvey}})
		return Survey{Contexts: []ContextReport{{Status: Fail, Report: report}}}, ctx.Err()
	}

	survey := Survey{Contexts: make([]ContextReport, len(names)), notEKS: len(all) - len(names)}
	var group errgroup.Group
	group.SetLimit(contextsAtOnce)
	var counting sync.Mutex
	done := 0
	progress(done, len(names))
	for i, name := range names {
		options := options
		options.Context = name
		group.Go(func() error {
			survey.Contexts[i] = reportContext(ctx, probe.New(ctx, options, source, machine))
			counting.Lock()
			defer counting.Unlock()
			done++
			progress(done, len(names))
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return Survey{}, err
	}
	survey.reportEachLoginOnce()
	return survey, nil
}

// isEKS reports whether anything in a context's entries points to EKS. Another cloud's exec block is never run.
func isEKS(files kubeconfig.List, name string) bool {
	selection, _ := files.Resolve(name) // A context with a fault is still examined.
	return selection.IsEKS()
}

func nothingToSurvey(p *probe.Probe) Check {
	if p.Source.Err != nil || len(p.Source.Files.ContextNames()) == 0 {
		return checkConfig(p)
	}
	return found(Fail, "no context in %s is for EKS, by its server, its name or its exec block", strings.Join(p.Source.Files.Paths(), ", ")).
		fix("to examine one all the same, name it:", fix.DoctorCommand(p, "NAME"))
}

func reportContext(ctx context.Context, p *probe.Probe) ContextReport {
	c := ContextReport{Status: OK, Report: run(ctx, p, allSteps())}
	c.Name, c.awsSilent = p.ShowLine(p.Options.Context), p.AWSWasSilent()
	if check, faulty := c.firstFault(); faulty {
		c.Status = check.Status
	}
	if who, known := p.KnownPrincipal(); known {
		c.Signer, c.shortSigner = p.ShowLine(who.String()), p.ShowLine(who.AccountID+":"+who.Resource)
		if who.Role() != "" {
			c.shortSigner = p.ShowLine(who.AccountID + ":role/" + who.Role())
		}
	}
	return c
}

// reportEachLoginOnce leaves the cause and the fix with the first context that an ended login keeps out.
func (s Survey) reportEachLoginOnce() {
	firstWith := map[string]string{}
	for _, c := range s.Contexts {
		i := slices.IndexFunc(c.Checks, func(check Check) bool { return check.endedLogin != "" })
		if i < 0 {
			continue
		}
		if first, reported := firstWith[c.Checks[i].endedLogin]; reported {
			c.Checks[i] = c.Checks[i].fix("see " + first)
			c.Checks[i].Detail = "the same cause as for " + first
		} else {
			firstWith[c.Checks[i].endedLogin] = c.Name
		}
	}
}

// Failed reports whether any check of any context failed.
func (s Survey) Failed() bool {
	return slices.ContainsFunc(s.Contexts, func(c ContextReport) bool { return c.Failed() })
}
