package fleet

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// This file decides which files a command line is for, and completes it from what each of them remembers.

// job is one request for one file.
type job struct {
	kubeconfig.File
	Request
	// amends is the last request, if the flags were laid over it. What it searched stays in the request that is remembered.
	amends Request
}

// pastSync is a file that was synced before, from a session or profiles that the command line could mean.
type pastSync struct {
	kubeconfig.File
	last Request
	// isForgotten says that no request is remembered, and that last only describes the file's entries.
	isForgotten bool
}

// plan returns the jobs that the command line asks for.
func (s Sync) plan() (jobs []job, err error) {
	past, err := s.pastSyncs()
	if err == nil && len(past) > 1 {
		past, err = s.chooseAmong(past)
	}
	if err != nil {
		return nil, err
	}
	if len(past) == 0 {
		path := s.List.Choose(func(doc *kubeconfig.Document) bool { return len(synced.UserOrigins(doc)) > 0 })
		past = []pastSync{{File: s.List[slices.Index(s.List.Paths(), path)]}}
	}
	hasRequest := slices.ContainsFunc(past, func(p pastSync) bool { return !p.isForgotten })
	for _, p := range past {
		switch {
		case p.isForgotten && len(past) > 1 && hasRequest:
			s.Warn(problem.Text(p.askForFlags()))
			continue
		case p.isForgotten && (len(past) > 1 || !s.hasSource() && len(s.Regions) == 0):
			return nil, p.askForFlags()
		case p.isForgotten:
			p.last = Request{}
		}
		next, err := s.jobFor(p)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, next)
	}
	return jobs, nil
}

func (s Sync) pastSyncs() (past []pastSync, err error) {
	for _, file := range s.List {
		requests, err := recall(file.Path)
		if err != nil && len(s.Regions)+len(s.Profiles) == 0 { // Otherwise there is enough to go by.
			return nil, err
		}
		if i := slices.IndexFunc(requests, s.couldMean); i >= 0 {
			past = append(past, pastSync{File: file, last: requests[i]})
			continue
		}
		origins := slices.DeleteFunc(synced.UserOrigins(file.Document), func(origin synced.Origin) bool {
			return !s.couldMean(requestFor(origin))
		})
		if len(origins) > 0 {
			past = append(past, pastSync{File: file, last: requestFor(origins...), isForgotten: true})
		}
	}
	return past, nil
}

// couldMean reports whether the command line could be about the session or the profiles of an earlier request.
func (s Sync) couldMean(last Request) bool {
	if s.hasSource() {
		return s.hasSourceOf(last)
	}
	return last.SSOSession != "" || len(s.Roles) == 0 && !s.WriteProfiles
}

// chooseAmong returns the files that the command line is for. Flags that can only leave contexts out, or rename them,
// are for every file. Any other could bring one file's contexts into another, so it is for the one file that has them.
func (s Sync) chooseAmong(past []pastSync) ([]pastSync, error) {
	if len(s.Profiles)+len(s.Regions)+len(s.Accounts)+len(s.Roles) == 0 {
		return past, nil
	}
	var paths []string
	var fitting []pastSync
	for _, p := range past {
		if paths = append(paths, p.Path); p.last.includes(s.Request) {
			fitting = append(fitting, p)
		}
	}
	if len(fitting) != 1 {
		return nil, wrongUsage("these flags could be for more than one of the files that you sync: "+strings.Join(paths, ", "),
			"name the file with --kubeconfig")
	}
	return fitting, nil
}

func (p pastSync) askForFlags() error {
	return wrongUsage(p.Path+" has contexts from sync, but the request that wrote them is not remembered",
		fmt.Sprintf("give the flags once more; going by those contexts, try `%s`", p.last.commandLine().Flag("--kubeconfig", p.Path).Args("--dry-run")))
}

// jobFor completes the command line for one file.
func (s Sync) jobFor(p pastSync) (job, error) {
	j := job{File: p.File, Request: s.Request}
	j.Regions = union(s.Regions)
	switch {
	case !p.last.hasSource():
	case s.hasSource() && (len(s.Regions) > 0 || len(p.last.Regions) == 0):
		if last := p.last.commandLine().String(); last != j.commandLine().String() && !s.DryRun {
			s.Note(fmt.Sprintf("This takes the place of the last request, `%s`", last))
		}
	default:
		j.Request, j.amends = p.last.amendedBy(j.Request), p.last
		if len(p.last.Regions) == 0 && len(s.Regions) > 0 { // Each profile was searched in its own region, which the entries tell.
			origins := slices.DeleteFunc(synced.UserOrigins(p.Document), func(o synced.Origin) bool { return !p.last.coversIdentity(o) })
			j.amends.Regions = requestFor(origins...).Regions
		}
		verb := "Repeating"
		if s.selectsAnything() {
			verb = "With your last request, this is"
		}
		s.Note(fmt.Sprintf("%s `%s`", verb, s.shown(j)))
	}
	if err := j.Template.check(j.Request); err != nil {
		return j, wrongUsage("--context-name "+err.Error(), problem.Hint(err))
	}

	// The way to run eksauth belongs to the file, whichever session or profile is searched.
	if requests, _ := recall(p.Path); len(requests) > 0 {
		j.ExecOptions = s.Or(requests[0].ExecOptions)
	}
	if s.Command != "" { // A relative path would mean something else when it is repeated in another folder.
		j.Command = kubeconfig.CommandFor(authenticator.EKSAuth, s.Command)
	}
	return j, s.takeFromThisShell(&j, p.last)
}

// shown returns the command that a job stands for.
func (s Sync) shown(j job) shell.Line {
	line := j.commandLine()
	if len(s.List) > 1 {
		line = line.Flag("--kubeconfig", j.Path)
	}
	for _, name := range slices.Sorted(maps.Keys(j.AWSFiles)) {
		line = line.WithEnv(name + "=" + j.AWSFiles[name])
	}
	return line
}

// takeFromThisShell fills in what neither the flags nor the last request say, so that it can be remembered.
func (s Sync) takeFromThisShell(j *job, last Request) (err error) {
	switch {
	case !j.hasSource():
		j.SSOSession, err = onlySession()
	case len(j.Profiles) > 0 && s.WriteProfiles:
		err = wrongUsage("--write-profiles is for the roles of an SSO session, and this request is for profiles", "leave it out, or use --sso-session")
	}
	if last.AWSFiles != nil && !s.hasSource() {
		return err
	}
	j.AWSFiles = awscreds.FileVariables(identity.Identity{SSOSession: j.SSOSession})
	if region := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")); len(j.Regions) == 0 && region != "" {
		j.Regions = []string{region}
	}
	return err
}

func onlySession() (string, error) {
	sessions, err := awscreds.SSOSessionNames(awscreds.Options{})
	switch {
	case err != nil:
		return "", err
	case len(sessions) == 0:
		return "", wrongUsage("give one of --sso-session and --profile, since the AWS config file has no [sso-session] section",
			"run `eksauth login START-URL --sso-region REGION` first, or give --profile '*' for every profile")
	case len(sessions) > 1:
		return "", wrongUsage("give one of --sso-session and --profile, since there are several sessions: "+strings.Join(sessions, ", "),
			"run sync once for each session")
	}
	return sessions[0], nil
}

func wrongUsage(cause, hint string) error {
	return problem.WithCause(problem.New(cause, hint), problem.WrongUsage)
}
