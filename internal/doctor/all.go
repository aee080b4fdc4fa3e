package doctor

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// contextsAtOnce bounds the requests in flight. The token programs have a tighter bound of their own.
const contextsAtOnce = 32

// Survey holds a report for each EKS context, in the kubeconfig's order. Its JSON form is promised to users.
type Survey struct {
	Contexts []ContextReport `json:"contexts"`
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

	// endedLogin names the SSO login whose end keeps this context out, if there is one.
	endedLogin string
}

// RunAll makes every check for every EKS context. Its only error is ctx's.
func RunAll(ctx context.Context, options Options) (Survey, error) {
	source, machine := probe.Load(options), probe.NewMachine(ctx, options)
	names := slices.DeleteFunc(source.Files.ContextNames(), func(name string) bool { return !isEKS(source.Files, name) })
	if len(names) == 0 || source.Err != nil {
		p := probe.New(ctx, options, source, machine)
		report := run(ctx, p, []step{{"config", nil, func(*probe.Probe) Check { return configFault(Fail, nothingToSurvey(p)) }}})
		return Survey{[]ContextReport{{Status: Fail, Report: report}}}, ctx.Err()
	}

	survey := Survey{make([]ContextReport, len(names))}
	var group errgroup.Group
	group.SetLimit(contextsAtOnce)
	for i, name := range names {
		options := options
		options.Context = name
		group.Go(func() error {
			survey.Contexts[i] = reportContext(ctx, probe.New(ctx, options, source, machine))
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

func nothingToSurvey(p *probe.Probe) error {
	switch {
	case p.Source.Err != nil:
		return p.Source.Err
	case len(p.Source.Files.ContextNames()) == 0:
		return noContext(p, "")
	}
	return problem.New("no context in "+strings.Join(p.Source.Paths(), ", ")+" is for EKS, by its server, its name or its exec block",
		"name one with --context to examine it all the same")
}

func reportContext(ctx context.Context, p *probe.Probe) ContextReport {
	c := ContextReport{Status: OK, Report: run(ctx, p, allSteps())}
	c.Name = p.ShowLine(p.Options.Context)
	if check, faulty := c.firstFault(); faulty {
		c.Status = check.Status
	}
	if who, known := p.KnownPrincipal(); known {
		c.Signer = p.ShowLine(who.String())
	}
	if c.Checks == nil || c.Checks[0].Status == Fail { // The exec block was not run.
		return c
	}
	if _, err := p.Credential(); probe.CauseOf(err) == problem.SSOLoginEnded {
		c.endedLogin = p.SSOLogin()
	}
	return c
}

// reportEachLoginOnce leaves the cause and the fix with the first context that an ended login keeps out.
func (s Survey) reportEachLoginOnce() {
	firstWith := map[string]string{}
	for _, c := range s.Contexts {
		i := slices.IndexFunc(c.Checks, func(check Check) bool { return check.ID == "credentials" && check.Status == Fail })
		if c.endedLogin == "" || i < 0 {
			continue
		}
		if first, reported := firstWith[c.endedLogin]; reported {
			c.Checks[i].Detail, c.Checks[i].Fix = "the same cause as for "+first, "see "+first
		} else {
			firstWith[c.endedLogin] = c.Name
		}
	}
}

// Failed reports whether any check of any context failed.
func (s Survey) Failed() bool {
	return slices.ContainsFunc(s.Contexts, func(c ContextReport) bool { return c.Failed() })
}

// WriteText writes a line for each context, and the fix for an ended login below the first that it keeps out.
func (s Survey) WriteText(w io.Writer, colour bool) error {
	if s.Contexts[0].Name == "" {
		return s.Contexts[0].WriteText(w, colour)
	}
	width := 0
	for _, c := range s.Contexts {
		width = max(width, utf8.RuneCountInString(c.Name))
	}
	var text strings.Builder
	fixed := map[string]bool{"": true}
	for _, c := range s.Contexts {
		parts := []string{c.Status.label(colour), fmt.Sprintf("%-*s", width, c.Name), c.Signer}
		check, faulty := c.firstFault()
		if faulty {
			parts = append(parts, check.ID+": "+check.Detail)
		}
		text.WriteString(strings.TrimSpace(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "  ")) + "\n")
		if check.ID == "credentials" && !fixed[c.endedLogin] {
			fixed[c.endedLogin] = true
			text.WriteString(indentFix(check.Fix))
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}
