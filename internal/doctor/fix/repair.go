package fix

import (
	"cmp"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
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

// OrSwitchToEksauth adds to a fix the way out that replaces the token program altogether, where there is one.
func OrSwitchToEksauth(p *probe.Probe, fix string) Advice {
	switch {
	case !p.Program.Known() || p.Program.Authenticator.IsOurs():
		return Say(fix)
	case p.Source.FromResource:
		return Say(fix + `, or set the Kubeconfig's authenticator to "eksauth" or "pulumi"`)
	}
	switched := func(user kubeconfig.User) bool { return authenticator.ReadBlock(user.Exec).Authenticator.IsOurs() }
	return repairWith(p, repair.Options{Region: p.Region(), Authenticator: authenticator.EKSAuth},
		command("eksauth repair --write --authenticator eksauth"), switched, fix+", or let eksauth sign in its place:", fix)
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
