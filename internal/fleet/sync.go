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
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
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
	// Request has no Faults. If it selects nothing, the last request for the kubeconfig is repeated.
	Request
	Console
	List kubeconfig.List
	// These three are for this run alone, and are never remembered.
	Prune, DryRun, WriteProfiles bool
}

// Outcome is what a run did.
type Outcome struct {
	synced.Result
	// Path is the kubeconfig that was changed, and BackupPath the file that holds what was removed from it, if any.
	Path, BackupPath string
	Profiles         Profiles
	// Incomplete is set if any failure was reported.
	Incomplete bool
}

// Run makes the run. It returns an error only if it changed nothing.
func (s Sync) Run(ctx context.Context) (out Outcome, err error) {
	if s.Request, err = s.completeRequest(); err != nil {
		return out, err
	}
	out.Path = s.List.Choose(synced.Has(s.coversIdentity), synced.Has(func(synced.Origin) bool { return true }))
	file := s.List[slices.Index(s.List.Paths(), out.Path)]
	if err := cmp.Or(file.Err, s.checkProfilesCanBeWritten()); err != nil {
		return out, err
	}
	report := s.Fail
	s.Fail = func(err error) {
		out.Incomplete = true
		report(err)
	}

	survey := &survey{Request: s.Request, Console: s.Console, known: synced.Records(file.Document)}
	if err := survey.run(ctx); err != nil {
		return out, s.withLastRequest(err)
	}
	for _, failure := range survey.failures.all() {
		s.Fail(failure)
	}
	if s.SSOSession != "" {
		s.CABundle = awscreds.ProfileCABundle(survey.signing(identity.Identity{SSOSession: s.SSOSession}, ""))
	}
	if err := s.write(ctx, survey, &out); err != nil {
		return out, err
	}
	if s.WriteProfiles {
		out.Profiles = s.writeProfiles(ctx, survey)
	}
	// A request that only failed, as by a mistyped name, must not take the place of one that works.
	if !s.DryRun && (len(survey.found) > 0 || !out.Incomplete) {
		if err := remember(out.Path, survey.Request); err != nil {
			s.Warn("this request could not be remembered for the next run: " + err.Error())
		}
	}
	return out, nil
}

// completeRequest returns the request with what its flags leave out: the last request, or the only session.
func (s Sync) completeRequest() (Request, error) {
	if s.Command != "" { // A relative path would mean something else when it is repeated in another folder.
		s.Command = kubeconfig.CommandFor(authenticator.EKSAuth, s.Command)
	}
	request := s.Request
	if request.isBare() {
		last, err := lastRequest(s.List.Paths()...)
		if err != nil {
			return request, err
		}
		if !last.isBare() {
			s.Note(fmt.Sprintf("Repeating `%s`", last.commandLine()))
			last.Command, last.AutoLogin, last.Cache = cmp.Or(s.Command, last.Command), cmp.Or(s.AutoLogin, last.AutoLogin), cmp.Or(s.Cache, last.Cache)
			request = last
		}
	}
	seen := map[string]bool{}
	request.Regions = slices.DeleteFunc(slices.Clone(request.Regions), func(region string) (isRepeated bool) {
		isRepeated, seen[region] = seen[region], true
		return isRepeated
	})
	switch {
	case len(request.Profiles) > 0 && s.WriteProfiles:
		return request, wrongUsage("--write-profiles is for the roles of an SSO session, and this request is for profiles", "leave it out, or use --sso-session")
	case len(request.Profiles) > 0 || request.SSOSession != "":
		return request, nil
	}
	sessions, err := awscreds.SSOSessionNames(awscreds.Options{})
	switch {
	case err != nil:
		return request, err
	case len(sessions) == 0:
		return request, wrongUsage("give one of --sso-session and --profile, since the AWS config file has no [sso-session] section",
			"run `eksauth login START-URL --sso-region REGION` first, or give --profile '*' for every profile")
	case len(sessions) > 1:
		return request, wrongUsage("give one of --sso-session and --profile, since there are several sessions: "+strings.Join(sessions, ", "),
			"run sync once for each session")
	}
	request.SSOSession = sessions[0]
	return request, nil
}

func wrongUsage(cause, hint string) error {
	return problem.WithCause(problem.New(cause, hint), problem.WrongUsage)
}

// withLastRequest helps someone who gave one flag and expected the others to be remembered.
func (s Sync) withLastRequest(err error) error {
	if last, _ := lastRequest(s.List.Paths()...); problem.CauseOf(err) == problem.NoRegion && !last.isBare() {
		return problem.WithHint(err, "%s; a flag that selects contexts starts a new request, and the last one was `%s`", regionHint, last.commandLine())
	}
	return err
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
	change := synced.Sync{List: s.List, Contexts: contexts, ExecOptions: s.ExecOptions, Judge: survey.judge, Prune: s.Prune}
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
		s.Warn("no cluster was found; check the regions, which --region names")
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
