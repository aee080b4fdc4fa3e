package rig

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

// failures is a TB that notes a failure and goes on.
type failures struct {
	*testing.T
	texts []string
}

func (f *failures) Fatalf(format string, args ...any) {
	f.texts = append(f.texts, fmt.Sprintf(format, args...))
}

func TestAPageFailsExactlyWhenItDrifts(t *testing.T) {
	const twoLines = "$ echo one; echo two >&2\n"
	for block, drifts := range map[string]bool{
		twoLines + "one\ntwo\n":                    false,
		twoLines + "...\nt…\n":                     false,
		twoLines:                                   false,
		"$ echo \\\n  shown\nshown\n":              false,
		"$ export A=~/a\n$ echo $A\n/home/you/a\n": false,
		"$ test shown = real\n":                    false,
		"$ exit 3  # exits 3\n":                    false,
		twoLines + "one\n":                         true,
		twoLines + "two\n...\n":                    true,
		twoLines + "o…o\n":                         true,
		"$ exit 3\n":                               true,
		"$ true  # exits 1\n":                      true,
		"no prompt\n":                              true,
	} {
		tb := &failures{T: t}
		text := "# Title\n\n## 1. First\n\n```console\n" + block + "```\n\n## 2. Second\n\n```console\n$ false\n```\n"
		page := Page{Text: text, tb: tb, standIns: new([]standIn)}
		page.StandsFor("shown", "real")
		page.Section("1.").Run(NewWorld(t, StartAWS(t)))
		assert.Equal(t, drifts, len(tb.texts) > 0, "%s%v", block, tb.texts)
	}
}
