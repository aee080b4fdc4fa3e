package audit

import (
	"slices"
	"strings"
)

// The IDs of a preview's findings. Users' scripts and --allow name them, so none may change.
const (
	stillDeclared    = "still-declared"
	namespaceChanged = "namespace-changed"
	sameCluster      = "same-cluster"
	halfDone         = "half-done"
	cannotTell       = "cannot-tell"
	previewFailed    = "preview-failed"
	otherCluster     = "other-cluster"
	replaced         = "replaced"
	removed          = "removed"
	hidden           = "hidden"
	notMoved         = "not-moved"
	ambientCluster   = "ambient-cluster"
	clusterDeleted   = "cluster-deleted"
	forgotten        = "forgotten"
	insideRelease    = "inside-release"
)

// The IDs that only an export's findings have.
const (
	noIdentifier      = "no-identifier"
	otherIdentifier   = "other-identifier"
	noProtect         = "no-protect"
	contextNamespace  = "context-namespace"
	needsRepair       = "repair"
	notRead           = "not-read"
	cannotWork        = "cannot-work"
	deleteUnreachable = "delete-unreachable"
)

// signerChanged is the ID of a note, which is no finding: it never fails, and so takes no approval.
const signerChanged = "signer-changed"

// FindingIDs returns the ID of every kind of finding.
func FindingIDs() []string {
	return []string{
		stillDeclared, namespaceChanged, sameCluster, halfDone, cannotTell, previewFailed, otherCluster, replaced, removed, hidden, notMoved,
		ambientCluster, clusterDeleted, forgotten, insideRelease,
		noIdentifier, otherIdentifier, noProtect, contextNamespace, needsRepair, notRead, cannotWork, deleteUnreachable,
	}
}

// Status is how grave a finding is.
type Status string

// Only a failure changes the exit code.
const (
	Note Status = "note"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is one thing that endangers workloads, or is worth knowing about them.
type Finding struct {
	ID       string `json:"id"`
	Status   Status `json:"status"`
	Provider urn    `json:"provider,omitempty"`
	Detail   string `json:"detail"`
	// Fields are the inputs, options and keys of the cluster entry that cause a replacement.
	Fields []string `json:"fields,omitempty"`
	// Workloads are the URNs of Objects, in the same order.
	Workloads []urn    `json:"workloads,omitempty"`
	Objects   []Object `json:"objects,omitempty"`
	// Fix is the steps to take, in order.
	Fix []string `json:"fix,omitempty"`
	// Allowed is set if --allow has approved the finding. Otherwise Allow is the value of that flag that would.
	Allowed bool   `json:"allowed,omitempty"`
	Allow   string `json:"allow,omitempty"`

	// detail is Detail before it is printed. fixIsQuoted is set if Fix comes from another package's error.
	detail      sentence
	fixIsQuoted bool
}

// Object is a Kubernetes object that a finding is about. Its name and namespace are left out if they could be secret.
type Object struct {
	URN       urn    `json:"urn"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	HoldsData bool   `json:"holdsData,omitempty"`
	// Successor is the resource that takes its place, or may, if that has another URN.
	Successor urn `json:"successor,omitempty"`
	// Contents are the objects inside a Helm release that the finding is about, each as KIND NAME.
	Contents []string `json:"contents,omitempty"`

	parent urn
	// approvedAs are the resources whose names approve it: itself, its provider, its components and their successors.
	approvedAs []urn
}

func finding(status Status, id, detail string, fix ...string) Finding {
	return Finding{ID: id, Status: status, Detail: detail, Fix: fix, detail: sentence{words: detail}}
}

// about fills each %s of the finding's detail.
func (f Finding) about(mentions ...mention) Finding {
	f.detail.mentions = mentions
	f.Detail = f.detail.in(plainStyle())
	return f
}

func (f Finding) hasCausesPerObject() bool { return f.ID == replaced || f.ID == clusterDeleted }

// holdsData needs the objects sorted.
func (f Finding) holdsData() bool {
	return len(f.Objects) > 0 && f.Objects[0].HoldsData
}

// findingSet joins the findings that say the same of one provider's objects.
type findingSet map[findingKey]*Finding

type findingKey struct {
	provider        urn
	status          Status
	id, detail, fix string
}

func (s findingSet) add(f Finding, provider urn, objects ...Object) {
	key := findingKey{provider, f.Status, f.ID, f.Detail, strings.Join(f.Fix, "\n")}
	joined := s[key]
	if joined == nil {
		joined = &Finding{ID: f.ID, Status: f.Status, Provider: provider, Detail: f.Detail, Fix: f.Fix, detail: f.detail}
		s[key] = joined
	}
	joined.Objects = append(joined.Objects, objects...)
	if f.hasCausesPerObject() || joined.Fields == nil {
		joined.Fields = append(joined.Fields, f.Fields...)
	}
}

func (s findingSet) list() (findings []Finding) {
	for _, f := range s {
		if f.hasCausesPerObject() {
			f.Fields = slices.Compact(slices.Sorted(slices.Values(f.Fields)))
		}
		findings = append(findings, *f)
	}
	return findings
}
