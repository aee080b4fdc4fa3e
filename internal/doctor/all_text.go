package doctor

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// group is the contexts whose first fault has one cause. fault is that of the first of them.
type group struct {
	fault    Check
	contexts []ContextReport
	// sameDetail and sameFix are set if fault's detail, or its fix, holds for them all.
	sameDetail, sameFix bool
}

// WriteText lists the healthy contexts, then the others by cause with the failures last, and ends with the totals.
func (s Survey) WriteText(w io.Writer, colour bool) error {
	if s.Contexts[0].Name == "" { // There was nothing to examine.
		fault := s.Contexts[0].Checks[0]
		text, _ := fitFix("fix: ", fault.advice)
		_, err := io.WriteString(w, wrap(fault.ID+": "+fault.Detail, fault.Status.label(colour)+"  ", indent)+text)
		return err
	}
	var parts []string
	if healthy := slices.DeleteFunc(slices.Clone(s.Contexts), func(c ContextReport) bool { return c.Status != OK }); len(healthy) > 0 {
		parts = append(parts, listContexts(healthy, OK.label(colour)+"  "))
	}
	for _, g := range s.groups() {
		parts = append(parts, g.text(colour))
	}
	_, err := io.WriteString(w, strings.Join(append(parts, s.totals()), "\n"))
	return err
}

func (s Survey) groups() []*group {
	type key struct {
		status           Status
		id, cause, login string
	}
	var groups []*group
	byCause := map[key]*group{}
	for _, c := range s.Contexts {
		fault, faulty := c.firstFault()
		if !faulty {
			continue
		}
		k := key{fault.Status, fault.ID, cmp.Or(fault.cause, fault.Detail), fault.endedLogin}
		g := byCause[k]
		if g == nil {
			g = &group{fault: fault, sameDetail: true, sameFix: true}
			byCause[k], groups = g, append(groups, g)
		}
		g.contexts = append(g.contexts, c)
		g.sameDetail = g.sameDetail && fault.Detail == g.fault.Detail
		g.sameFix = g.sameFix && (fault.Fix == g.fault.Fix || fault.endedLogin != "")
	}
	rank := func(g *group) int { return slices.Index([]Status{Warn, Fail}, g.fault.Status) }
	slices.SortStableFunc(groups, func(a, b *group) int { return rank(a) - rank(b) })
	return groups
}

func (g *group) text(colour bool) string {
	fault, first := g.fault, g.contexts[0].Name
	heading := fmt.Sprintf("%s: %s (%s)", fault.ID, cmp.Or(fault.cause, fault.Detail), count(len(g.contexts), "context"))
	text := wrap(heading, fault.Status.label(colour)+"  ", indent) + listContexts(g.contexts, indent+"  ")
	switch {
	case fault.cause == "":
	case g.sameDetail:
		text += wrap("seen: "+fault.Detail, indent, indent+"  ")
	default:
		text += wrap("seen for "+first+": "+fault.Detail, indent, indent+"  ")
	}

	label := "fix: "
	if !g.sameFix {
		label = "fix for " + first + ": "
	}
	fix, whole := fitFix(label, fault.advice)
	// The fix of a failed authentication refers to the checks around it, which are not shown here.
	if text += fix; !whole || !g.sameFix || fault.ID == "authentication" {
		text += indent + "`eksauth doctor NAME` shows every check of a context, with its own fix.\n"
	}
	return text
}

// listContexts writes each context's name and signer after a prefix.
func listContexts(contexts []ContextReport, prefix string) string {
	const widestNames = 64
	width := 0
	for _, c := range contexts {
		width = max(width, min(utf8.RuneCountInString(c.Name), widestNames))
	}
	var text strings.Builder
	for _, c := range contexts {
		row := strings.TrimSpace(fmt.Sprintf("%-*s  %s", width, c.Name, c.shortSigner))
		if visibleWidth(prefix+row) <= columns {
			text.WriteString(prefix + row + "\n")
		} else {
			text.WriteString(wrap(row, prefix, indent+"    "))
		}
	}
	return text.String()
}

func (s Survey) totals() string {
	with, silent := map[Status]int{}, 0
	for _, c := range s.Contexts {
		with[c.Status]++
		if c.awsSilent {
			silent++
		}
	}
	var text string
	if silent > 0 {
		text += fmt.Sprintf("%v about %s, so some checks were left out.\n", awsSilent, count(silent, "context"))
	}
	text += fmt.Sprintf("%s: %d ok, %d with a warning, %d failed", count(len(s.Contexts), "EKS context"), with[OK], with[Warn], with[Fail])
	if s.notEKS > 0 {
		text += fmt.Sprintf(" (%s not examined)", count(s.notEKS, "other context"))
	}
	return text + "\n"
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
