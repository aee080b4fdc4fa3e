package cli

import (
	"context"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

const (
	configFileVariable      = "AWS_CONFIG_FILE"
	credentialsFileVariable = "AWS_SHARED_CREDENTIALS_FILE"
)

// replacedSigning returns the exec block that a cluster's new one takes the place of. For a new entry it is an
// empty one, which has the AWS CLI's rules.
func (u *updateCommand) replacedSigning(clusterARN string) identity.Signer {
	context, user := u.names(clusterARN)
	named := u.list.Body(kubeconfig.Users, user)
	if body := u.list.Body(kubeconfig.Contexts, context); context != "" && body != nil && (u.userAlias == "" || named == nil) {
		return kubeconfig.SignerOf(kubeconfig.ExecOf(u.list.Body(kubeconfig.Users, body.Get("user").Text())))
	}
	old := kubeconfig.SignerOf(kubeconfig.ExecOf(named))
	// A new context shares another's user only for the same profile and role.
	isShareable := old.ActiveProfile() == u.activeProfile() && old.RoleARN == u.login.RoleARN
	if user == "" || u.userAlias == "" && !isShareable && len(u.list.Usage()[kubeconfig.Key{Section: kubeconfig.Users, Name: user}]) > 0 {
		return kubeconfig.SignerOf(nil)
	}
	return old
}

func (u *updateCommand) activeProfile() string { return u.login.Env["AWS_PROFILE"] }

// loginFor returns the login that was asked for, with the rules of the block that it replaces and as much of that
// block's choice of credentials as still applies.
func (u *updateCommand) loginFor(ctx context.Context, clusterARN string) authenticator.Login {
	old, login := u.replacedSigning(clusterARN), u.login
	login.Rules, login.Env = old.Rules, map[string]string{}
	sameProfile := old.ActiveProfile() == u.activeProfile()
	if sameProfile && old.Profile != "" && login.Authenticator.Expresses("profile") {
		login.Profile = old.Profile // or exported keys would sign
	}
	for name, value := range old.Env() {
		keep := sameProfile && login.Profile == old.Profile // A new --profile wins over keys.
		switch name {
		case "AWS_PROFILE", "AWS_DEFAULT_PROFILE":
			keep = false
		case configFileVariable, credentialsFileVariable:
			keep = sameProfile || value == os.Getenv(name) || u.needsOtherFiles(ctx)
		}
		if keep {
			login.Env[name] = value
		}
	}
	maps.Copy(login.Env, u.login.Env)
	return login
}

// needsOtherFiles reports whether the AWS files of this environment lack the profile.
func (u *updateCommand) needsOtherFiles(ctx context.Context) bool {
	return u.activeProfile() != "" && u.describeSigner(ctx, lookupWay{rules: identity.CLIRules}) == noSigner
}

// lookupWay is what a look-up takes from the entry that it is for.
type lookupWay struct {
	rules                       identity.Rules
	configFile, credentialsFile string
}

func (u *updateCommand) wayFor(ctx context.Context, clusterARN string) lookupWay {
	login := u.loginFor(ctx, clusterARN)
	way := lookupWay{login.SigningRules(), login.Env[configFileVariable], login.Env[credentialsFileVariable]}
	if way.configFile+way.credentialsFile != "" && !u.needsOtherFiles(ctx) {
		return lookupWay{rules: way.rules}
	}
	return way
}

func (u *updateCommand) options(way lookupWay) awscreds.Options {
	env := map[string]string{configFileVariable: way.configFile, credentialsFileVariable: way.credentialsFile}
	maps.DeleteFunc(env, func(_, path string) bool { return path == "" })
	return awscreds.Options{Identity: u.lookup, Rules: way.rules, Env: env, FallbackSessionName: lookupSessionName}
}

const noSigner = "no credentials"

// describeSigner says who would sign a look-up. It makes no call.
func (u *updateCommand) describeSigner(ctx context.Context, way lookupWay) string {
	if _, ok := u.signers[way]; !ok {
		signer, err := awscreds.Describe(ctx, u.options(way))
		if err != nil {
			signer = noSigner
		} else if way.configFile+way.credentialsFile != "" {
			signer += " of " + strings.TrimSpace(way.configFile+" "+way.credentialsFile)
		}
		u.signers[way] = signer
	}
	return u.signers[way]
}

// changeOfRules warns if the program that --authenticator names picks other credentials than the one it replaces.
func (u *updateCommand) changeOfRules(ctx context.Context, clusterARN string) []string {
	old, now := u.replacedSigning(clusterARN), u.wayFor(ctx, clusterARN)
	was := now
	if was.rules = old.Rules; old.Wrapper != "" || was == now || u.describeSigner(ctx, was) == u.describeSigner(ctx, now) {
		return nil
	}
	context, _ := u.names(clusterARN)
	return []string{fmt.Sprintf("context %q: %s picks %s, where the old block picked %s; without --authenticator, the signer stays",
		context, u.login.Authenticator.Program(), u.describeSigner(ctx, now), u.describeSigner(ctx, was))}
}
