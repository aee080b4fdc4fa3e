package doctor

import (
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/fix"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
)

const wrongClock = "this machine's clock is wrong"

func checkClock(p *probe.Probe) Check {
	greeting, _ := p.Greeting()
	skew, side := greeting.Ahead.Abs(), "ahead of"
	if greeting.Ahead < 0 {
		side = "behind"
	}
	switch {
	case !greeting.Dated:
		return found(Skip, "the server sent no Date")
	case skew >= 5*time.Minute && p.ForEKS():
		return found(Fail, "this machine's clock is %s %s the server's, and AWS may refuse a signature that is 5 minutes off", skew, side).
			because(wrongClock).advise(fix.SetClock())
	case skew >= time.Minute:
		return found(Warn, "this machine's clock is %s %s the server's, so a token can expire while kubectl still uses it", skew, side).
			because(wrongClock).advise(fix.SetClock())
	default:
		return found(OK, "within a minute of the server's")
	}
}
