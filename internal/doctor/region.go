package doctor

import (
	"cmp"
	"fmt"
)

func (e *exam) checkRegion() Check {
	if e.block == nil {
		return found(Skip, noBlock)
	}
	if failure, failed := e.pluginFailure("region"); failed {
		return found(Fail, "the exec block has no region, and %s", e.describeFailure(failure)).fix(e.regionFix())
	}
	claims, signed := e.claims()
	stated := e.statedRegion()
	switch region := e.signing.region; {
	case !e.signing.known() && !signed:
		return found(Skip, "the exec block is not an EKS token command that eksauth knows")
	case !e.signing.known():
		return found(Skip, "the exec block cannot be read for a region; here it signs for %s", claims.Region)
	case region == "":
		return found(Warn, "the exec block has no region, so it depends on each machine's settings").fix(e.regionFix())
	case stated != "" && region != stated:
		return found(Warn, "the exec block says %s, but the cluster is in %s", region, stated).
			fix(fmt.Sprintf("change the exec block's region to %s", stated))
	default:
		return found(OK, "%s", region)
	}
}

func (e *exam) regionFix() string {
	region := cmp.Or(e.clusterRegion(), "REGION")
	switch {
	case !e.signing.known() || e.source.fromResource:
		return "give the token program --region " + region
	case e.statedRegion() != "":
		return "add the cluster's region:\n" + e.repairCommand()
	default:
		return "add the cluster's region:\n" + e.repairCommand("--region", region)
	}
}
