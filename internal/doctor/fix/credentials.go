package fix

import (
	"cmp"
	"os"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// ReachAWS answers an AWS that is silent.
const ReachAWS = "let this machine reach STS, SSO and EKS: check the network, HTTPS_PROXY, AWS_CA_BUNDLE and any AWS_ENDPOINT_URL, and try again"

// SignIn answers a token program that could get no credentials.
func SignIn(p *probe.Probe, failure *apiserver.PluginError) Advice {
	switch cause := probe.CauseOf(failure); {
	case cause == problem.ClockWrong:
		return SetClock()
	case cause == problem.RoleDenied:
		return Say("allow sts:AssumeRole on " + cmp.Or(p.Signer.RoleARN, "the role") + " for the caller, and name the caller in that role's trust policy")
	case cause == problem.AWSUnavailable && p.ForEKS():
		return Say(ReachAWS)
	case cause == problem.NeedsMFA:
		return RunBlock(p, "doctor never prompts, so enter the MFA code once in a terminal:")
	case cause == problem.SSOLoginEnded && !p.Opaque():
		return Say("sign in again:", loginCommand(p))
	case cause == problem.ConsoleLoginEnded && !p.Opaque():
		return consoleLogin(p)
	}
	switch _, hint := p.Stderr(failure); {
	case hint != "":
		return Say(hint)
	case p.Opaque():
		return RunBlock(p, "run it to see the whole error:")
	default:
		return RenewCredentials(p)
	}
}

// RenewCredentials answers credentials that are missing, or that AWS does not accept.
func RenewCredentials(p *probe.Probe) Advice {
	configure := pasteWithAWSFiles(p, command("aws configure").flag("--profile", p.Profile()))
	switch kind := p.CredentialKind(); {
	case p.Opaque():
		return Say("renew the AWS credentials that the token is signed with")
	case p.ExportedKeysWin():
		return UnsetKeys("set valid keys, or clear these to use a profile:")
	case p.Signer.KeysWin():
		return Say("put valid keys in the exec block's env, or remove them")
	case kind == awscreds.SSOLogin:
		return Say("check that you still have the role, and sign in again:", loginCommand(p))
	case kind == awscreds.ConsoleLogin:
		return consoleLogin(p)
	case kind == awscreds.StoredKeys:
		return Say("give the profile valid keys (if it has a source_profile, name that one):", configure)
	case kind == awscreds.Process || kind == awscreds.WebIdentity:
		return Say("renew what the credentials come from: " + p.CredentialSource())
	default:
		return Say("name a profile that has credentials (`eksauth sync --write-profiles` makes them from an SSO login), or store keys:", configure)
	}
}

func consoleLogin(p *probe.Probe) Advice {
	return Say("sign in again:", pasteWithAWSFiles(p, command("aws login").flag("--profile", p.Profile())))
}

// loginCommand starts the SSO login that the exec block signs with.
func loginCommand(p *probe.Probe) shell.Line {
	if session := p.Signer.SSOSession; session != "" {
		return pasteWithAWSFiles(p, command("eksauth login").flag("--sso-session", session))
	}
	return pasteWithAWSFiles(p, command("eksauth login").flag("--profile", p.Profile()))
}

// UnsetKeys offers to remove AWS keys from the user's shell, under every name that they are set by.
func UnsetKeys(sentence string) Advice {
	var names []string
	for _, variable := range identity.Variables() {
		if name := string(variable); identity.EffectOf(name) == identity.HoldsKeys && os.Getenv(name) != "" {
			names = append(names, name)
		}
	}
	return Say(sentence + "\n" + shell.Unset(names...))
}

// WhoAmICommand has kubectl itself sign in.
func WhoAmICommand(p *probe.Probe) shell.Line {
	return paste(p, command("kubectl auth whoami").flag("--context", p.Context.Name))
}

// ListClusters answers a cluster that EKS does not show, when the kubeconfig does not say which account it is in.
func ListClusters(p *probe.Probe) Advice {
	list := command("aws eks list-clusters").flag("--region", p.LikelyRegion())
	return Say("if it is gone, remove the context (`eksauth sync --prune` removes those that sync wrote). See which clusters there are:",
		pasteWithAWSFiles(p, list.flag("--profile", cmp.Or(p.Options.LookupProfile, p.Profile()))))
}
