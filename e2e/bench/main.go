// Command bench times whole processes against the AWS CLI and aws-iam-authenticator, and checks the project's targets.
//
//	go run ./bench [section...]
//
// It prints Markdown tables, and exits 1 if a target is missed. Speeds are judged only as ratios within one run.
package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

type section struct {
	name string
	run  func(*bench)
}

func sections() []section {
	return []section{
		{"token", benchToken},
		{"kubectl", benchKubectl},
		{"merge", benchMerge},
		{"sync", benchSync},
		{"preview", benchPreview},
		{"audit", benchAudit},
	}
}

// bench is what a section works with. What it starts is stopped when the section ends.
type bench struct {
	rig.Scope
	missed int
}

func main() {
	var names []string
	for _, s := range sections() {
		names = append(names, s.name)
	}
	asked := os.Args[1:]
	for _, name := range asked {
		if !slices.Contains(names, name) {
			fmt.Fprintf(os.Stderr, "there is no section %q; choose from %v\n", name, names)
			os.Exit(2)
		}
	}
	fmt.Printf("%s/%s, %d CPUs, %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version())
	b := new(bench)
	for _, s := range sections() {
		if len(asked) == 0 || slices.Contains(asked, s.name) {
			fmt.Printf("\n## %s\n", s.name)
			s.run(b)
			b.Close()
		}
	}
	if b.missed > 0 {
		fmt.Printf("\nTargets missed: %d\n", b.missed)
		os.Exit(1)
	}
}

func (b *bench) must(err error) {
	if err != nil {
		b.Fatalf("bench: %v", err)
	}
}

// atLeast and atMost print a figure beside its target, and count a miss.
func (b *bench) atLeast(what string, got, target float64) {
	b.judge(got >= target, what, got, "at least", target)
}

func (b *bench) atMost(what string, got, target float64) {
	b.judge(got <= target, what, got, "at most", target)
}

func (b *bench) judge(met bool, what string, got float64, bound string, target float64) {
	verdict := "ok"
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Printf("- %s: %s: %.4g (%s %g)\n", verdict, what, got, bound, target)
}
