package apiserver

import (
	"fmt"
	"strconv"
	"strings"
)

// Release is a minor release of Kubernetes, the unit that version skew is counted in.
type Release struct {
	Major, Minor int
}

// ParseRelease reads the release from a version such as "1.34", "v1.34.3-eks-113cf36" or "1.34+".
func ParseRelease(version string) (Release, error) {
	first, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	if end := strings.IndexAny(rest, ".+-"); end >= 0 {
		rest = rest[:end]
	}
	major, majorErr := strconv.ParseUint(first, 10, 16)
	minor, minorErr := strconv.ParseUint(rest, 10, 16)
	if majorErr != nil || minorErr != nil {
		return Release{}, fmt.Errorf("%.40q is not a Kubernetes version", version)
	}
	return Release{Major: int(major), Minor: int(minor)}, nil
}

func (r Release) String() string { return fmt.Sprintf("%d.%d", r.Major, r.Minor) }

// Add returns the release that is n minor versions later, going no lower than x.0.
func (r Release) Add(n int) Release { return Release{Major: r.Major, Minor: max(0, r.Minor+n)} }

// Span is a run of releases within one major version, both ends included.
type Span struct {
	Oldest, Newest Release
}

// KubectlSpan returns the kubectl releases that support a server: those one minor version away at most.
func KubectlSpan(server Release) Span { return Span{Oldest: server.Add(-1), Newest: server.Add(1)} }

// HelmSpan returns the servers that Helm supports: the release it was built against and the three before.
func HelmSpan(builtAgainst Release) Span {
	return Span{Oldest: builtAgainst.Add(-3), Newest: builtAgainst}
}

// Has reports whether r is in the span.
func (s Span) Has(r Release) bool {
	return r.Major == s.Oldest.Major && s.Oldest.Minor <= r.Minor && r.Minor <= s.Newest.Minor
}

// All lists the span's releases, oldest first.
func (s Span) All() []string {
	var all []string
	for r := s.Oldest; s.Has(r); r = r.Add(1) {
		all = append(all, r.String())
	}
	return all
}

func (s Span) String() string { return s.Oldest.String() + " to " + s.Newest.String() }
