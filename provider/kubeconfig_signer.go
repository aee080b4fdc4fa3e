package provider

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// checkSameSource refuses an exec block that would sign with other credentials on this machine than the stored one does,
// only because its program looks for them in another order. It makes no call and runs no program.
func checkSameSource(in values[kubeconfigInputs], stored kubeconfigOutputs) (faults problem.Fields) {
	config, ok := stored.config()
	if !ok || in.unknown("authenticator", "profile", "wrapper", "env") {
		return nil
	}
	last, next := authenticator.ReadBlock(config.Users[0].User.Exec).Signer(), in.V.Signer()
	if last.Rules == next.Rules {
		return nil
	}
	byLastRules := next
	byLastRules.Rules = last.Rules
	was, now, unswitched := awscreds.SourceOf(last), awscreds.SourceOf(next), awscreds.SourceOf(byLastRules)
	if was.DiffersFrom(unswitched) || !was.DiffersFrom(now) { // In the first case, an input asks for other credentials.
		return nil
	}
	faults.Add("authenticator", fmt.Sprintf("would change who signs on this machine. The kubeconfig signs with %s, and would sign with %s, "+
		"because its token command now looks for credentials in the order of %s", was, now, orderOf(next.Rules)),
		"remove the source that you do not want from this machine's environment or AWS files, "+
			"or set profile to a profile that has only the source that you want")
	return faults
}

func orderOf(rules identity.Rules) string {
	if rules == identity.CLIRules {
		return "the AWS CLI"
	}
	return authenticator.IAMAuthenticator.Program()
}

// checkNewRole fails if the update changes who signs, and STS refuses the role when the look-up assumes it. Check only
// warns of that, since it may be part of the preview of an update that creates the trust.
func (a *awsAccess) checkNewRole(ctx context.Context, in values[kubeconfigInputs], last lastUpdate) error {
	query, known := lookupQuery(in)
	changes := func(name string) bool { return !sameValue(in, last.inputs, name) }
	if !known || !needsLookup(in) || query.who.LastRole() != in.V.LastRole() || !slices.ContainsFunc(fieldNames[identity.Identity](), changes) {
		return nil
	}
	a.forgetFailures()
	if _, err := a.describeOnce(ctx, query); problem.CauseOf(err) == problem.RoleDenied {
		return fmt.Errorf("the kubeconfig keeps its last signer, because STS refuses the new one: %w", err)
	}
	return ctx.Err()
}

// warnOfShellCredentials warns of a new Kubeconfig that names no identity, in a stack whose AWS provider may have one.
// It warns once, however many there are.
func (r *kubeconfigResource) warnOfShellCredentials(ctx context.Context, in values[kubeconfigInputs]) {
	if in.V.Profile != "" || in.V.LastRole() != "" || in.V.Signer().ChoosesCredentials() || in.unknown("profile", "roleArn", "assumeRoles", "wrapper", "env") {
		return
	}
	if setting := r.access.awsIdentity(); setting != "" {
		r.shellWarning.Do(func() {
			warn(ctx, "this kubeconfig names no identity, so it signs with the credentials of the shell that runs Pulumi, but the stack's "+
				"configuration %s. To sign as the AWS provider does, %s", setting, followAWSProvider)
		})
	}
}

// warnOfSessionToken warns of temporary keys in env.
func warnOfSessionToken(ctx context.Context, in values[kubeconfigInputs]) {
	env := in.raw.Get("env")
	if !env.IsMap() {
		return
	}
	for _, name := range []identity.Variable{identity.SessionToken, identity.SecurityToken} {
		if value := env.AsMap().Get(string(name)); value.IsComputed() || value.IsString() && value.AsString() != "" {
			warn(ctx, "env holds %s. The stack's state keeps that token after it has expired, so a later refresh or destroy cannot sign in. "+
				"Leave the keys out of env and export them in the shell that runs Pulumi, or use profile or roleArn", name)
		}
	}
}
