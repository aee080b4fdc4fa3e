package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pulumieksauth/pulumi-eksauth/internal/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/token"
)

// tokenFlags is the command line of token: our own flags, the AWS CLI's and aws-iam-authenticator's.
type tokenFlags struct {
	options                awscreds.Options
	clusterName, clusterID string
	tags                   []string
	duration, output       string
	tokenOnly              bool
}

func (f *tokenFlags) register(cmd *cobra.Command) {
	set, o := cmd.Flags(), &f.options
	set.SortFlags = false
	set.SetNormalizeFunc(roleAsRoleARN)
	set.StringVar(&f.clusterName, "cluster-name", "", "the cluster's `name` or ARN")
	set.StringVarP(&f.clusterID, "cluster-id", "i", "", "the `id` to sign in place of a name, as for a local cluster on an Outpost")
	set.StringVar(&o.Region, "region", "", "the cluster's `region` (default: AWS_REGION, AWS_DEFAULT_REGION, then the profile's)")
	set.StringVar(&o.Profile, "profile", "", "the AWS `profile` that signs; it wins over keys in the environment")
	set.StringVarP(&o.RoleARN, "role-arn", "r", "", "the `ARN` of a role to assume first (also --role)")
	set.StringVarP(&o.ExternalID, "external-id", "e", "", "the external `id` that the role asks for")
	set.StringVarP(&o.SessionName, "session-name", "s", "", "the `name` of the role's session (default "+awscreds.DefaultSessionName+")")
	set.BoolVar(&o.ForwardSessionName, "forward-session-name", false, "name the role's session after the caller's own")
	set.StringArrayVar(&f.tags, "session-tag", nil, "a `KEY=VALUE` tag for the role's session; repeat for more")
	set.StringVar(&o.SourceIdentity, "source-identity", "", "the source `identity` of the role's session")
	set.StringVar(&f.duration, "duration", "", "how long the role's session lasts, in `seconds` or as 90m (default 1h)")
	set.BoolVar(&f.tokenOnly, "token-only", false, "print the bare token")
	set.BoolVar(&o.NoCache, "no-cache", false, "neither read nor write the cache of sessions")
	set.Bool("cache", true, "use the cache of sessions")
	set.StringVar(&f.output, "output", "json", "the output `format`, which can only be json")

	// These only change how the other programs log.
	set.StringP("log-format", "l", "", "")
	set.StringP("log-verbosity", "v", "", "")
	set.String("color", "", "")
	hide(set, "log-format", "log-verbosity", "color")
	acceptAWSCLISwitches(cmd)
}

// resolve checks the command line, and returns what to sign and who signs.
func (f *tokenFlags) resolve(cmd *cobra.Command) (clusterID string, opts awscreds.Options, err error) {
	if err := refuseEmptyValues(cmd.Flags()); err != nil {
		return "", opts, err
	}
	opts = f.options
	if useCache, _ := cmd.Flags().GetBool("cache"); !useCache {
		opts.NoCache = true
	}
	if f.output != "json" {
		return "", opts, problem.New("--output can only be json", "for the bare token, use --token-only")
	}
	if clusterID, opts.Region, err = f.cluster(); err != nil {
		return "", opts, err
	}
	if opts.SessionTags, err = parseTags(f.tags); err != nil {
		return "", opts, err
	}
	if opts.DurationSeconds, err = parseSeconds(f.duration); err != nil {
		return "", opts, err
	}
	if opts.ForwardSessionName && opts.SessionName != "" {
		return "", opts, errors.New("--session-name and --forward-session-name cannot be used together")
	}
	if opts.RoleARN == "" && f.clusterID != "" {
		ignoreAsAuthenticatorDoes(cmd, &opts)
	}
	if opts.RoleARN == "" && opts.ForwardSessionName {
		return "", opts, problem.New("--forward-session-name only applies when a role is assumed", "give a role ARN too, or remove it")
	}
	return clusterID, opts, flagError(opts.Faults())
}

func (f *tokenFlags) cluster() (id, region string, err error) {
	if (f.clusterName == "") == (f.clusterID == "") {
		return "", "", errors.New("give one of --cluster-name and --cluster-id")
	}
	id, region = cmp.Or(f.clusterName, f.clusterID), f.options.Region
	if strings.HasPrefix(f.clusterName, "arn:") {
		parsed, err := awsname.ParseClusterRef(f.clusterName)
		if err != nil {
			return "", "", fmt.Errorf("--cluster-name %w", err)
		}
		if cmp.Or(region, parsed.Region) != parsed.Region {
			return "", "", problem.New("--region is not the region in the cluster's ARN", "leave --region out")
		}
		id, region = parsed.Name, parsed.Region
	}
	if err := token.CheckClusterID(id); err != nil {
		return "", "", fmt.Errorf("the cluster's name %w", err)
	}
	if region != "" {
		if err := awsname.CheckRegion(region); err != nil {
			return "", "", fmt.Errorf("--region %w", err)
		}
	}
	return id, region, nil
}

// ignoreAsAuthenticatorDoes keeps `token -i` working with role options but no role, which aws-iam-authenticator allows.
func ignoreAsAuthenticatorDoes(cmd *cobra.Command, opts *awscreds.Options) {
	if opts.ExternalID != "" || opts.SessionName != "" || opts.ForwardSessionName {
		cmd.PrintErrln("warning: with no --role-arn, --external-id, --session-name and --forward-session-name have no effect")
		opts.ExternalID, opts.SessionName, opts.ForwardSessionName = "", "", false
	}
	if os.Getenv("DEFAULT_ROLE") != "" {
		cmd.PrintErrln("warning: aws-iam-authenticator would assume the role in DEFAULT_ROLE, and eksauth does not; pass it as --role-arn")
	}
}

func parseTags(pairs []string) (map[string]string, error) {
	tags := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, problem.New(`a --session-tag has no "="`, "write it as KEY=VALUE")
		}
		if _, twice := tags[key]; twice {
			return nil, problem.New(fmt.Sprintf("--session-tag has the key %q twice", key), "remove one")
		}
		tags[key] = value
	}
	return tags, nil
}

func parseSeconds(text string) (int, error) {
	if text == "" {
		return 0, nil
	}
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 || duration%time.Second != 0 {
		return 0, problem.New("--duration is not a whole, positive number of seconds", "write it as 3600, 3600s or 1h")
	}
	return int(duration / time.Second), nil
}
