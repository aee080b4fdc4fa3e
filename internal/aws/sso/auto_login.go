package sso

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// WithAutoLogin calls use. If that fails because the login has ended, it logs in through the browser and calls use
// again. Of the processes that get there at once, one opens a browser and the rest wait for it. All go on as soon as
// any program stores a login. Where no person is watching it opens no browser. It says what it is waiting for on
// messages, which may be nil.
func WithAutoLogin[T any](ctx context.Context, p Portal, messages io.Writer, use func() (T, error)) (T, error) {
	if messages == nil {
		messages = io.Discard
	}
	for {
		started := time.Now()
		tried, _ := p.StoredToken()
		result, ended := use()
		if problem.CauseOf(ended) != problem.SSOLoginEnded || os.Getenv(problem.CauseVariable) != "" {
			return result, ended
		}
		if ci := strings.ToLower(os.Getenv("CI")); ci != "" && ci != "false" && ci != "0" {
			return result, fmt.Errorf("%w, and --auto-login opens no browser while CI is set", ended)
		}
		loggedInHere, err := p.replaceLogin(ctx, tried, started, messages)
		if err != nil {
			return result, err
		} else if loggedInHere {
			return use()
		}
	}
}

// replaceLogin logs in, unless another process stores a login first. tried is the access token that failed.
func (p Portal) replaceLogin(ctx context.Context, tried string, started time.Time, messages io.Writer) (loggedInHere bool, err error) {
	isNew := func(login stored) bool { return login.AccessToken != tried }
	waiting, stop := p.untilStored(ctx, isNew)
	defer stop()
	unlock, heldByAnother := p.waitForBrowser(waiting, messages)
	defer unlock()
	switch {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case waiting.Err() != nil || p.hasStored(isNew):
		return false, nil
	case heldByAnother || p.sharesFailure(started):
		return false, p.ended("%s has ended, and the attempt to log in again just now did not succeed", p)
	}
	if err = p.openPage(waiting, messages); err != nil && waiting.Err() != nil {
		return false, ctx.Err()
	}
	return err == nil, err
}

// waitForBrowser takes the lock that lets one process have a page open. Meanwhile it shows the page of the process that
// holds the lock, since the person may have closed the tab, and may not see what that process prints.
func (p Portal) waitForBrowser(ctx context.Context, messages io.Writer) (unlock func(), heldByAnother bool) {
	var shown string
	defer poll(ctx, func() {
		if page, _ := os.ReadFile(p.ownFile("page")); len(page) > 0 && string(page) != shown {
			shown = string(page)
			_, _ = fmt.Fprintf(messages, "Waiting for the login to %q that another eksauth has opened in the browser. %s", p.Name(), shown)
		}
	})()
	return privatefile.Lock(ctx, p.ownFile("browser.lock"), approvalPatience+time.Minute)
}

// openPage logs in through the browser, and leaves the page or the failure for the processes that wait. The caller
// holds the browser's lock.
func (p Portal) openPage(ctx context.Context, messages io.Writer) error {
	_ = os.Remove(p.ownFile("page")) // A process that was killed may have left one.
	defer os.Remove(p.ownFile("page"))
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := p.LoginInBrowser(ctx, false, func(approval Approval) {
		page := fmt.Sprintf("If no page appears, open this address:\n\n  %s\n\n", approval.Address)
		if approval.Code != "" {
			page += fmt.Sprintf("Check that the page shows the code %s.\n", approval.Code)
		}
		_, _ = fmt.Fprintf(messages, "Opening the browser to log in to %q. %s", p.Name(), page)
		_ = privatefile.WriteUnsynced(p.ownFile("page"), []byte(page)) // Without it, the others wait in silence.
	}, func(why error) { // A desktop client shows nobody the address, and would seem to hang.
		stop(p.ended("%s has ended, and no browser was opened: %v", p, why))
	})
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		p.noteFailure(nil)
	}
	return err
}
