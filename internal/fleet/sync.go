// Package fleet does the work of sync: it finds the clusters that the roles of an SSO session, or a set of profiles,
// can reach, and writes a context for each.
//
// A run has three steps. It reads the kubeconfig, to learn what earlier runs wrote. It surveys AWS, with no lock held,
// and asks by name about whatever of that the listings lack. Then it reads the kubeconfig again under its lock and
// changes it. Only what proof.go accepts as proof removes an entry.
package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamltext"
)

// Console is how a run reaches the person who started it. Its functions are called concurrently.
type Console struct {
	// Progress is given the phase of the run. total is 0 for a phase that cannot be counted.
	Progress func(phase string, done, total int)
	// Note says what the run is about to do, and Fail reports a failure that the run goes on past.
	Note, Warn func(text string)
	Fail       func(error)
	// These are as in awscreds.Options.
	OpenTerminal     func() *awscreds.Terminal
	WaitingForPerson func() (done func())
	Stderr           io.Writer
}

// Sync is one run.
type Sync struct {
	// Request is what the command line says, and has no Faults. What it leaves out comes from the last request.
	Request
	Console
	List kubeconfig.List
	// These three are for this run alone, and are never remembered.
	Prune, DryRun, WriteProfiles bool
}

// Outcome is what a run did for one kubeconfig.
type Outcome struct {
	synced.Result
	// Path is the kubeconfig that was changed, and BackupPath the file that holds what was removed from it, if any.
	Path, BackupPath string
	Profiles         Profiles
	// Incomplete is set if any failure was reported.
	Incomplete bool
}

// Run makes the run, for each kubeconfig in turn. failed says why it left any of them as it was.
func (s Sync) Run(ctx context.Context) (outcomes []Outcome, failed []error) {
	jobs, err := s.plan()
	if err != nil {
		return nil, []error{err}
	}
	for _, j := range jobs {
		if out, err := s.runJob(ctx, j); err != nil {
			failed = append(failed, err)
		} else {
			outcomes = append(outcomes, out)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return outcomes, failed
}

// runJob returns an error only if it changed nothing.
func (s Sync) runJob(ctx context.Context, j job) (out Outcome, err error) {
	out.Path = j.Path
	survey := &survey{Request: j.Request, Console: s.Console, env: awscreds.EnvForFiles(j.AWSFiles)}
	if err := cmp.Or(j.Err, s.checkProfilesCanBeWritten(survey)); err != nil {
		return out, err
	}
	report := s.Fail
	s.Fail = func(err error) {
		out.Incomplete = true
		report(err)
	}

	survey.known = synced.Records(j.Document)
	if err := survey.run(ctx); err != nil {
		return out, err
	}
	for _, failure := range survey.failures.all() {
		s.Fail(failure)
	}
	if err := s.write(ctx, survey, &out); err != nil {
		return out, err
	}
	if s.WriteProfiles {
		out.Profiles = s.writeProfiles(ctx, survey)
	}
	// A request that only failed, as by a mistyped name, must not take the place of one that works.
	if !s.DryRun && (len(survey.found) > 0 || !out.Incomplete) {
		request := survey.alsoSearching(j.amends)
		if j.amends.hasSource() && !s.hasSource() { // Release 0.3.0 did not record them, and this shell may not be the one that it ran in.
			request.AWSFiles = j.amends.AWSFiles
		}
		if err := remember(out.Path, request); err != nil {
			s.Warn("this request could not be remembered for the next run: " + err.Error())
		}
	}
	return out, nil
}

// write brings the kubeconfig into line with the survey.
func (s Sync) write(ctx context.Context, survey *survey, out *Outcome) error {
	contexts, err := survey.contexts()
	if err != nil {
		return err
	}
	if leastSize(contexts) > yamledit.MaxSize {
		return tooMany(len(contexts), fmt.Errorf("%s would be larger than %d MiB", out.Path, yamledit.MaxSize>>20))
	}
	s.Progress("Writing the kubeconfig", 0, 0)
	change := synced.Sync{
		List: s.List, Contexts: contexts, Given: s.ExecOptions, ForNewUsers: survey.ExecOptions,
		AWSFiles: survey.AWSFiles, MatchFiles: matchFilesWith(survey.AWSFiles), CABundle: survey.caBundle, Judge: survey.judge, Prune: s.Prune,
	}
	apply := func(doc *kubeconfig.Document) (err error) {
		if out.Result, err = change.Apply(doc); err == nil && out.Backup != nil && !s.DryRun {
			out.BackupPath, err = keepRemoved(out.Backup)
		}
		return err
	}
	var notes []string
	if s.DryRun || len(contexts) == 0 && (!s.Prune || len(survey.known) == 0) {
		_, notes, err = s.List.Preview(out.Path, apply)
	} else {
		notes, err = s.List.Edit(ctx, out.Path, apply)
	}
	if err != nil && out.BackupPath != "" {
		_ = os.Remove(out.BackupPath) // Nothing was removed after all.
	}
	if errors.Is(err, yamledit.ErrLimit) {
		return tooMany(len(contexts), err)
	} else if err != nil {
		return err
	}
	for _, warning := range slices.Concat(out.Warnings, s.List.Shadows(out.Path, out.Written, ""), notes) {
		s.Warn(warning)
	}
	for _, refusal := range out.Refused {
		s.Fail(refusal)
	}
	if len(contexts) == 0 && !out.Incomplete {
		s.Warn("no cluster was found; check the regions, which --region names, and any filters")
	}
	out.Skipped = append(out.Skipped, survey.skipped...)
	return nil
}

// contexts returns the context for each cluster and identity that was found.
func (s *survey) contexts() ([]synced.Context, error) {
	names, err := cmp.Or(s.Template, s.defaultTemplate()).names(s.found)
	if i := slices.IndexFunc(names, yamltext.MayLoseItsQuotes); i >= 0 {
		s.Warn(fmt.Sprintf("a Python tool may save the name %q without its quotes, and kubectl then refuses the file; add {name} and {region} to --context-name", names[i]))
	}
	contexts := make([]synced.Context, len(names))
	for i, name := range names {
		a := s.found[i]
		contexts[i] = synced.Context{
			Origin:   synced.Origin{ClusterARN: a.cluster.ARN, SSOSession: a.SSOSession, SSORole: a.SSORole, Profile: a.Profile},
			StartURL: s.startURL, Name: name,
			// An account that the listing missed has no name in this run, which is no reason to rename its contexts.
			Rename:   s.Template != "" && (a.accountName != "" || !s.Template.has("{accountName}")),
			Endpoint: a.cluster.Endpoint, CertificateAuthorityData: a.cluster.CertificateAuthorityData, OutpostClusterID: a.cluster.OutpostClusterID,
		}
	}
	return contexts, err
}

// leastSize returns a lower bound on the bytes that the contexts take, so that far too many are refused at once.
func leastSize(contexts []synced.Context) (size int) {
	const contextAndUser = 600
	for i, context := range contexts {
		if size += contextAndUser; i == 0 || context.ClusterARN != contexts[i-1].ClusterARN {
			size += len(context.CertificateAuthorityData)
		}
	}
	return size
}

func tooMany(contexts int, err error) error {
	return problem.WithHint(fmt.Errorf("%d contexts were found, and they do not fit: %w", contexts, err),
		"nothing was written; narrow the search with --region, --account, --sso-role, --exclude-account or --exclude-role, and give each part its own --kubeconfig")
}
