package fleet

import (
	"context"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/configfile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Profiles is what --write-profiles did.
type Profiles struct {
	// Path is the AWS config file, or "" if no profile was asked for or none could be written.
	Path string
	// Added names the new profiles, and Present those that were there already.
	Added, Present []string
}

// checkProfilesCanBeWritten saves the user a survey whose result could not be stored.
func (s Sync) checkProfilesCanBeWritten(survey *survey) error {
	if !s.WriteProfiles || s.DryRun {
		return nil
	}
	files, err := awscreds.ReadFiles(awscreds.Options{Env: survey.env})
	if err != nil {
		return err
	}
	return configfile.CheckWritable(files.Config.Path)
}

// writeProfiles adds a profile for each account and role, in the first of the regions.
func (s Sync) writeProfiles(ctx context.Context, survey *survey) (profiles Profiles) {
	s.Progress("Writing profiles", 0, 0)
	var sections []configfile.Section
	for _, m := range survey.members {
		sections = append(sections, configfile.RoleProfile(m.SSOSession, m.account, m.role, survey.Regions[0]).With("ca_bundle", survey.caBundle))
	}
	var result configfile.Result
	files, err := awscreds.ReadFiles(awscreds.Options{Env: survey.env})
	if err == nil && s.DryRun {
		result, err = configfile.Plan(files, sections...)
	} else if err == nil {
		result, err = configfile.Add(ctx, files, sections...)
	}
	if err != nil {
		s.Fail(err)
		return profiles
	}
	for _, reason := range result.Skipped {
		s.Warn(problem.Text(reason))
	}
	return Profiles{Path: files.Config.Path, Added: namesOf(result.Added), Present: namesOf(result.Present)}
}

func namesOf(sections []configfile.Section) (names []string) {
	for _, section := range sections {
		names = append(names, section.Name)
	}
	return names
}
