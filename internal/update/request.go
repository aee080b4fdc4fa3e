package update

import (
	"cmp"
	"net/url"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// Request is what update-kubeconfig was asked for.
type Request struct {
	// Name is a cluster's name or ARN. If it is "", every cluster in the region is written.
	Name, Region string
	// Login is what the flags say of the exec block. Its profile or SSO role also signs the look-up.
	Login authenticator.Login
	// Without holds the conveniences that were switched off by name. Any other that an entry has stays.
	Without authenticator.Conveniences
	// LookupRoleARN and EndpointURL are for the calls to EKS alone.
	LookupRoleARN, EndpointURL string

	Alias, UserAlias, Namespace, ProxyURL string
	KeepContext, DryRun                   bool

	// AWS says how the look-up reaches a person. Run fills in who signs it.
	AWS awscreds.Options
	// Progress is told how many of a region's clusters have been looked up, and Warn gets each warning.
	Progress func(done, total int)
	Warn     func(text string)
}

// Faults lists what is wrong with the request, whatever AWS would answer.
func (r Request) Faults() problem.Fields {
	login := r.Login
	if login.Command = ""; !login.Authenticator.Expresses("profile") {
		login.Profile = "" // It goes into env.
	}
	faults := append(login.Faults(), render.Names{ContextName: r.Alias, UserName: r.UserAlias}.Faults()...)
	check := func(flag, value string, check func(string) error) {
		if value != "" {
			faults.AddError(flag, check(value))
		}
	}
	if r.Name != "" {
		faults = append(faults, authenticator.Target{ClusterName: r.Name, Region: r.Region}.Faults()...)
	}
	check("region", r.Region, awsname.CheckRegion)
	check("profile", r.Login.Profile, awsname.CheckProfile)
	check("namespace", r.Namespace, merge.CheckNamespace)
	check("proxy-url", r.ProxyURL, render.CheckProxyURL)
	faults.AddError("command", kubeconfig.CheckCommand(r.Login.Authenticator, r.Login.Command))
	check("assume-role-arn", r.LookupRoleARN, func(arn string) error {
		_, err := awsname.ParseRole(arn)
		return err
	})
	check("endpoint-url", r.EndpointURL, func(text string) error {
		if parsed, err := url.Parse(text); err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
			return problem.New("is not a URL", "use the form https://eks.eu-west-1.amazonaws.com")
		}
		return nil
	})
	return faults
}

// names returns the names that the AWS CLI gives a cluster's context and user.
func (r Request) names(clusterARN string) (context, user string) {
	return cmp.Or(r.Alias, r.UserAlias, clusterARN), cmp.Or(r.UserAlias, clusterARN)
}
