package sso

import "time"

// RenewalIsDue reports whether a program that needs the stored login would now renew it. It makes no call.
func (p Portal) RenewalIsDue() bool {
	login, err := p.load()
	return err == nil && login.cannotRenew == nil && time.Until(login.End()) <= renewEarly
}
