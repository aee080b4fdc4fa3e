package doctor

import (
	"cmp"
	"runtime"
	"time"
)

func (e *exam) checkClock() Check {
	greeting, _ := e.greeting()
	skew, side := greeting.Ahead.Abs(), "ahead of"
	if greeting.Ahead < 0 {
		side = "behind"
	}
	switch {
	case !greeting.Dated:
		return found(Skip, "the server sent no Date")
	case skew >= 5*time.Minute:
		return found(Fail, "this machine's clock is %s %s the server's, and AWS may refuse a signature that is 5 minutes off", skew, side).fix(clockFix())
	case skew >= time.Minute:
		return found(Warn, "this machine's clock is %s %s the server's, so a token can expire while kubectl still uses it", skew, side).fix(clockFix())
	default:
		return found(OK, "within a minute of the server's")
	}
}

func clockFix() string {
	command := map[string]string{"darwin": "sudo sntp -sS time.apple.com", "windows": "w32tm /resync"}[runtime.GOOS]
	return "set the clock from the network:\n" + cmp.Or(command, "sudo timedatectl set-ntp true")
}
