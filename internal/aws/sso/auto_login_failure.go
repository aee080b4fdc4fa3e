package sso

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

// One refusal in the browser must not open a page for every process that was waiting, nor for each of the several times
// that kubectl runs a token program that fails. So a failed login leaves a note, which lists the process ID of each
// client that it has failed. Only the holder of the browser's lock reads or writes it.

// retryWindow is how long after a failed login a call from the same Kubernetes client counts as a retry of it.
const retryWindow = 10 * time.Second

// noteFailure writes the note, with this process's client after the others.
func (p Portal) noteFailure(others []string) {
	clients := append(others, strconv.Itoa(os.Getppid()))
	_ = privatefile.WriteUnsynced(p.ownFile("failed"), []byte(strings.Join(clients, "\n"))) // Without it, one more page may open.
}

// sharesFailure reports whether a login has just failed that this process, which began at started, was waiting for, or
// that its client is trying again.
func (p Portal) sharesFailure(started time.Time) bool {
	note, err := os.Stat(p.ownFile("failed"))
	if err != nil || time.Since(note.ModTime()).Abs() > retryWindow {
		return false
	}
	text, _ := os.ReadFile(p.ownFile("failed"))
	clients := strings.Fields(string(text))
	wasWaiting := note.ModTime().After(started)
	if slices.Contains(clients, strconv.Itoa(os.Getppid())) {
		return wasWaiting || os.Getenv("KUBERNETES_EXEC_INFO") != ""
	}
	if wasWaiting {
		p.noteFailure(clients)
	}
	return wasWaiting
}
