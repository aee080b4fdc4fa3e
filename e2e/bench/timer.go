package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// entrant is one command in a race.
type entrant struct {
	name string
	// command prepares a run. The time that it takes is not counted.
	command func() *exec.Cmd
	// every makes a slow command run only in one of so many rounds.
	every int
	// exitCode is how each run must end.
	exitCode int
	// check, if set, is given the output of the run that warms up, to see that the command does the job.
	check func(rig.Output) error

	times []time.Duration
}

// freshCopy copies a binary, and returns the copy's path. How fast a binary starts depends on how its pages got into
// the page cache: one that a linker has just written differs from one that was read from disk. So every binary in a
// race is written anew in the same way, and flushed before anything is timed.
func (b *bench) freshCopy(path string) string {
	content, err := os.ReadFile(path)
	b.must(err)
	file, err := os.OpenFile(filepath.Join(b.TempDir(), filepath.Base(path)), os.O_WRONLY|os.O_CREATE, 0o700)
	b.must(err)
	_, err = file.Write(content)
	b.must(cmp.Or(err, file.Sync(), file.Close()))
	return file.Name()
}

// race runs each entrant once to warm up, then times it in every round, and prints a table. The order within a round is
// shuffled, so that a busy moment or a cold CPU cache falls on all alike.
func (b *bench) race(rounds int, entrants ...*entrant) {
	for _, e := range entrants {
		if output := b.run(e, e.command()); e.check != nil {
			if err := e.check(output); err != nil {
				b.Fatalf("%s: %v\n%s", e.name, err, output.Stderr)
			}
		}
	}
	shuffle := rand.New(rand.NewPCG(1, 2))
	for round := range rounds {
		for _, i := range shuffle.Perm(len(entrants)) {
			if e := entrants[i]; round%cmp.Or(e.every, 1) == 0 {
				e.times = append(e.times, b.timeRun(e))
			}
		}
	}
	fmt.Print("\n| Command | Median, ms | 10th to 90th percentile | Runs |\n|---|---:|---:|---:|\n")
	for _, e := range entrants {
		fmt.Printf("| %s | %.1f | %.1f to %.1f | %d |\n", e.name, e.median(), e.percentile(10), e.percentile(90), len(e.times))
	}
	fmt.Println()
}

// timeRun discards the output, since collecting it would add this program's own scheduling to a run of a few milliseconds.
func (b *bench) timeRun(e *entrant) time.Duration {
	command := e.command()
	start := time.Now()
	err := command.Run()
	elapsed := time.Since(start)
	if command.ProcessState.ExitCode() != e.exitCode {
		b.Fatalf("%s did not exit %d in a timed run: %v", e.name, e.exitCode, err)
	}
	return elapsed
}

func (b *bench) run(e *entrant, command *exec.Cmd) rig.Output {
	output := rig.Capture(b, command)
	if output.ExitCode != e.exitCode {
		b.Fatalf("%s exited %d, not %d:\n%s", e.name, output.ExitCode, e.exitCode, output.Stderr)
	}
	return output
}

// median is in milliseconds.
func (e *entrant) median() float64 { return e.percentile(50) }

func (e *entrant) percentile(p int) float64 {
	return slices.Sorted(slices.Values(e.times))[len(e.times)*p/100].Seconds() * 1000
}

// peakMB runs the entrant once more, and returns the most memory that it had resident.
func (b *bench) peakMB(e *entrant) float64 {
	peak := rig.BuildHelper(b, "e2e", "bench", "peak")
	command := e.command()
	command.Args = append([]string{peak, command.Path}, command.Args[1:]...)
	command.Path = peak
	bytes, err := strconv.ParseFloat(strings.TrimSpace(b.run(e, command).Stdout), 64)
	b.must(err)
	return bytes / 1e6
}
