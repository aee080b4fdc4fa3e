package sso

import (
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// retryWindow is how long after a failed login a call from the same Kubernetes client counts as a retry of it.
const retryWindow = 10 * time.Second

// WithAutoLogin calls use. If that fails because the login has ended, it logs in through the browser and calls use
// again. Of the processes that get there at once, one opens a browser and the rest wait for it. Where no person is
// watching it opens none. It says what it is waiting for on messages, which may be nil.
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

// replaceLogin logs in, unless another process has stored a login since the access token tried was read.
func (p Portal) replaceLogin(ctx context.Context, tried string, started time.Time, messages io.Writer) (loggedInHere bool, err error) {
	lockPath := p.ownFile("browser.lock")
	unlock, heldByAnother := privatefile.Lock(ctx, lockPath, time.Second)
	if heldByAnother {
		_, _ = fmt.Fprintf(messages, "Waiting for the login to %q that another eksauth has opened in the browser.\n", p.Name())
		unlock, heldByAnother = privatefile.Lock(ctx, lockPath, approvalPatience+time.Minute)
	}
	defer unlock()
	switch stored, _ := p.StoredToken(); {
	case ctx.Err() != nil:
		return false, ctx.Err()
	case stored != tried && stored != "":
		return false, nil
	case heldByAnother || p.autoLoginFailedSince(started):
		return false, p.ended("%s has ended, and the attempt to log in again just now did not succeed", p)
	}

	waiting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = p.LoginInBrowser(waiting, false, func(approval Approval) {
		_, _ = fmt.Fprintf(messages, "Opening the browser to log in to %q. If no page appears, open this address:\n\n  %s\n\n", p.Name(), approval.Address)
		if approval.Code != "" {
			_, _ = fmt.Fprintf(messages, "Check that the page shows the code %s.\n", approval.Code)
		}
	}, func(why error) { // A desktop client shows nobody the address, and would seem to hang.
		stop(p.ended("%s has ended, and no browser was opened: %v", p, why))
	})
	if err == nil || ctx.Err() != nil {
		return err == nil, err
	}
	if waiting.Err() != nil {
		return false, context.Cause(waiting)
	}
	_ = privatefile.Write(p.ownFile("failed"), []byte(strconv.Itoa(os.Getppid()))) // Without it, one more page may open.
	return false, err
}

// autoLoginFailedSince keeps one refusal in the browser from opening a page for every process that was waiting, and for
// each of the several times that kubectl runs a token program that fails.
func (p Portal) autoLoginFailedSince(started time.Time) bool {
	note, err := os.Stat(p.ownFile("failed"))
	if err != nil || time.Since(note.ModTime()).Abs() > retryWindow {
		return false
	}
	parent, _ := os.ReadFile(p.ownFile("failed"))
	return note.ModTime().After(started) || os.Getenv("KUBERNETES_EXEC_INFO") != "" && string(parent) == strconv.Itoa(os.Getppid())
}
