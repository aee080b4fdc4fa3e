package doctor

import (
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

func checkRegion(p *probe.Probe) Check {
	if p.Block == nil {
		return found(Skip, noBlock)
	}
	if failure, failed := pluginFailure(p, "region"); failed {
		return found(Fail, "the exec block has no region, and %s", p.DescribeFailure(failure)).advise(fix.AddRegion(p))
	}
	claims, signed := p.Claims()
	stated := p.Region()
	switch region := p.Program.SigningRegion(); {
	case !p.Program.Known() && !signed:
		return found(Skip, "the exec block is not an EKS token command that eksauth knows")
	case !p.Program.Known():
		return found(Skip, "the exec block cannot be read for a region; here it signs for %s", claims.Region)
	case region == "":
		return found(Warn, "the exec block has no region, so it depends on each machine's settings").advise(fix.AddRegion(p))
	case stated != "" && region != stated:
		return found(Warn, "the exec block says %s, but the cluster is in %s", region, stated).
			because("the exec block names another region than the cluster's").fix(fmt.Sprintf("change the exec block's region to %s", stated))
	default:
		return found(OK, "%s", region)
	}
}
