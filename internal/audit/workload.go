package audit

import (
	"bytes"
	"hash/crc32"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const releaseKind = "Release.helm.sh"

// object identifies a Kubernetes object within a cluster. Its kind has its group, as kubectl writes it. A name or namespace
// that a preview does not show is unknownValue.
type object struct{ kind, namespace, name string }

// role is what a resource has to do with its object.
type role int

const (
	owns role = iota
	// patches is for a Patch. Deleting one only takes back its fields, under server-side apply.
	patches
	reads
)

// workload is a resource that stands for one Kubernetes object, as the state has it or as the program declares it.
type workload struct {
	object
	role        role
	urn, parent urn
	provider    reference
	// id is the resource's ID and uid the object's, both empty for what is only declared.
	id, uid string

	autoNamed bool
	// secretName is set if the name or namespace is a secret, which the ID gives away and a report must not.
	secretName bool
	retained   bool
	// forcesReplacement is set by the options that replace a resource where its provider would update it.
	forcesReplacement bool
	// content is a checksum of the inputs that can replace an object, or 0 if the preview does not show them all.
	content uint64

	// installed are the objects of a Helm release, and takesOwnership is its input of that name.
	installed      []object
	takesOwnership bool
	// helmOwner is the release that an object's annotation lets adopt it. keptByHelm is set if another annotation stops an
	// upgrade from deleting it. Both are about the live object.
	helmOwner  string
	keptByHelm bool
}

// newWorkload returns nil unless the resource stands for a Kubernetes object.
func newWorkload(u urn, r *resource) *workload {
	if !r.isKubernetes() {
		return nil
	}
	if r.URN != "" {
		u = r.URN
	}
	w := &workload{urn: u, parent: r.Parent, provider: r.Provider, id: r.ID, retained: r.RetainOnDelete}
	w.kind = kindOfType(u.kind())
	w.forcesReplacement = len(r.ReplaceOnChanges) > 0 || len(r.ReplacementTrigger) > 0 && r.ReplacementTrigger.Kind() != 'n'
	switch declaredKind := w.readInputs(r.Inputs); {
	case r.External:
		w.role = reads
	case strings.HasSuffix(u.kind(), "Patch") && !strings.HasSuffix(u.kind(), ":"+declaredKind): // A kind can end in Patch too.
		w.role, w.kind = patches, kindOfType(strings.TrimSuffix(u.kind(), "Patch"))
	}
	w.readID()
	w.readOutputs(r.Outputs)
	return w
}

// as returns the workload if it has the role, and else nil.
func (w *workload) as(wanted role) *workload {
	if w == nil || w.role != wanted {
		return nil
	}
	return w
}

// kindOfType turns kubernetes:apps/v1:Deployment into Deployment.apps. All versions of a kind are the same objects.
func kindOfType(pulumiType string) string {
	_, inPackage, _ := strings.Cut(pulumiType, ":")
	groupVersion, kind, _ := strings.Cut(inPackage, ":")
	if group, _, hasGroup := strings.Cut(groupVersion, "/"); hasGroup && group != "core" {
		return kind + "." + group
	}
	return kind
}

// readInputs returns the input called kind.
func (w *workload) readInputs(inputs jsontext.Value) (kind string) {
	if w.kind == releaseKind {
		w.readMetadata(inputs)
		w.autoNamed, w.content = false, 1 // Whatever a release is called, its objects can have fixed names.
		w.takesOwnership = member(inputs, "takeOwnership").Kind() == 't'
		return ""
	}
	shown := true
	w.content, w.autoNamed = 1, true
	for key, value := range members(inputs) {
		switch key {
		case "kind":
			kind = stringOf(value)
		case "metadata":
			w.readMetadata(value)
		case "apiVersion":
		default:
			shown = shown && !holdsUnknown(value) && !bytes.Contains(value, []byte(`"`+hiddenValue+`"`))
			w.content += uint64(crc32.ChecksumIEEE(value))
		}
	}
	if !shown {
		w.content = 0
	}
	return kind
}

func (w *workload) readMetadata(metadata jsontext.Value) {
	if metadata.Kind() == '"' { // The whole of it is unknown or secret.
		w.name, w.namespace = w.readName(metadata), unknownValue
	}
	annotated := false
	for key, value := range members(metadata) {
		switch key {
		case "name":
			w.name = w.readName(value)
		case "namespace":
			w.namespace = w.readName(value)
		case "annotations":
			annotated = stringOf(member(value, "pulumi.com/autonamed")) == "true"
		}
	}
	w.autoNamed = annotated || w.name == ""
}

func (w *workload) readName(value jsontext.Value) string {
	const longestName = 1024
	if value.Kind() == 'n' {
		return ""
	}
	if len(value) > longestName || value.Kind() != '"' || stringOf(value) == hiddenValue {
		w.secretName = true
		return unknownValue
	}
	return stringOf(value)
}

// readID takes the live object's namespace and name from an ID of the form NAMESPACE/NAME, or NAME if it has no namespace.
func (w *workload) readID() {
	namespace, name, namespaced := strings.Cut(w.id, "/")
	if !namespaced {
		namespace, name = "", w.id
	}
	if name != "" && (w.name == name || w.name == "" || w.name == unknownValue) {
		w.namespace, w.name = namespace, name
	}
}

func (w *workload) readOutputs(outputs jsontext.Value) {
	if w.kind == releaseKind {
		// For example, {"Deployment.apps/apps/v1": ["web", "other-namespace/web"]}.
		for kindAndVersion, list := range members(member(outputs, "resourceNames")) {
			kind, _, _ := strings.Cut(kindAndVersion, "/")
			for _, name := range stringsOf(list) {
				installed := object{kind, w.namespace, name}
				if namespace, name, ok := strings.Cut(name, "/"); ok {
					installed.namespace, installed.name = namespace, name
				}
				w.installed = append(w.installed, installed)
			}
		}
		return
	}
	metadata := member(outputs, "metadata")
	if uid := member(metadata, "uid"); len(uid) == len(`"`+unknownValue+`"`) && !holdsUnknown(uid) {
		w.uid = stringOf(uid)
	}
	if bytes.Contains(metadata, []byte("helm.sh/")) {
		annotations := member(metadata, "annotations")
		w.helmOwner = stringOf(member(annotations, "meta.helm.sh/release-name"))
		w.keptByHelm = stringOf(member(annotations, "helm.sh/resource-policy")) == "keep"
	}
}
