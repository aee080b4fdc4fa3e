package fix

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/repair"
)

// ByRepair offers `eksauth repair` after a sentence, if repair would leave a user entry that is cured. Otherwise it
// returns byHand.
func ByRepair(p *probe.Probe, cured func(kubeconfig.User) bool, sentence, byHand string) Advice {
	return repairWith(p, repair.Options{Region: p.Region()}, command("eksauth repair --write"), cured, sentence, byHand)
}

func repairWith(p *probe.Probe, options repair.Options, w words, cured func(kubeconfig.User) bool, sentence, byHand string) Advice {
	if p.Source.FromResource || !cured(repair.Mended(p.User, options, time.Now())) {
		return Say(byHand)
	}
	return Say(sentence, paste(p, w.arg(fileWord(p.User.Path))))
}

// OrSwitchToEksauth adds to a fix the way out that replaces the token program altogether, where there is one. It says
// so first if that would sign as someone else.
func OrSwitchToEksauth(p *probe.Probe, fix string) Advice {
	if !p.Program.Known() || p.Program.Authenticator.IsOurs() {
		return Say(fix)
	}
	if p.Source.FromResource {
		ours := p.Signer
		ours.Rules = identity.CLIRules
		return Say(fix + orElse(p, ours) + `set the Kubeconfig's authenticator to "eksauth" or "pulumi"`)
	}
	options := repair.Options{Region: p.Region(), Authenticator: authenticator.EKSAuth}
	switched := authenticator.ReadBlock(repair.Mended(p.User, options, time.Now()).Exec)
	if !switched.Authenticator.IsOurs() {
		return Say(fix)
	}
	return Say(fix+orElse(p, switched.Signer())+"let eksauth sign in its place:",
		paste(p, command("eksauth repair --write --authenticator eksauth").arg(fileWord(p.User.Path))))
}

// orElse leads from a fix to the offer of another token program.
func orElse(p *probe.Probe, switched identity.Signer) string {
	was, now := awscreds.SourceOf(p.Signer), awscreds.SourceOf(switched)
	if !was.DiffersFrom(now) {
		return ", or "
	}
	return fmt.Sprintf(". On this machine it signs with %s, but eksauth would sign with %s. To switch, remove the source that you do not mean, and then ", was, now)
}

// AddRegion answers an exec block with no region.
func AddRegion(p *probe.Probe) Advice {
	// Whether repair can add a region does not depend on which one it is.
	const anyRegion = "us-east-1"
	region := p.ClusterRegion()
	shown := cmp.Or(region, "REGION")
	hasRegion := func(user kubeconfig.User) bool { return authenticator.ReadBlock(user.Exec).SigningRegion() != "" }
	return repairWith(p, repair.Options{Region: cmp.Or(region, anyRegion)}, command("eksauth repair --write").flag("--region", shown),
		hasRegion, "add the cluster's region:", "give the token program --region "+shown)
}
