package audit

import (
	"slices"
	"strings"
)

// Whether a loss was meant cannot be read from a preview, but whether it can be undone can. So audit lets through what
// the program can make again, and asks for an approval of the rest.

// holdsData reports whether deleting the object can delete something that the program cannot make again.
func (o object) holdsData() bool {
	switch o.kind {
	case "Namespace", "PersistentVolume", "PersistentVolumeClaim", "StatefulSet.apps", "CustomResourceDefinition.apiextensions.k8s.io", releaseKind:
		return true
	}
	return o.isAWSAuth() || o.isCustom()
}

// isAWSAuth reports whether this is the ConfigMap that lets nodes and people into the cluster.
func (o object) isAWSAuth() bool { return o == object{"ConfigMap", "kube-system", "aws-auth"} }

// isCustom reports whether a CRD defines the object's kind. The group of such a kind always has a dot, and may end in
// k8s.io, as that of a VolumeSnapshot does.
func (o object) isCustom() bool {
	_, group, _ := strings.Cut(o.kind, ".")
	name, isKubernetes := strings.CutSuffix(group, ".k8s.io")
	return strings.Contains(group, ".") && (!isKubernetes || !slices.Contains([]string{
		"admissionregistration", "apiextensions", "apiregistration", "auditregistration", "authentication", "authorization",
		"certificates", "coordination", "discovery", "events", "flowcontrol.apiserver", "internal.apiserver", "networking",
		"node", "rbac.authorization", "resource", "scheduling", "settings", "storage", "storagemigration",
	}, name))
}

// guardingData makes a verdict fail that only notes the loss of an object with data, and says how to keep the object.
func (v verdict) guardingData(old *workload) verdict {
	if v.Status == Note && old.holdsData() {
		v.Status, v.Fix = Fail, append(v.Fix, v.toKeep...)
	}
	return v
}
