package audit_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// kind is a kind of Kubernetes object, as a Pulumi type ends.
type kind string

const (
	configMapKind kind = "core/v1:ConfigMap"
	claimKind     kind = "core/v1:PersistentVolumeClaim"
	statefulKind  kind = "apps/v1:StatefulSet"
	// noteKind is a custom resource, whose CRD both clusters have.
	noteKind      kind = sharedGroup + "/v1:Note"
	namespaceKind kind = "core/v1:Namespace"
	crdKind       kind = "apiextensions.k8s.io/v1:CustomResourceDefinition"

	sharedGroup = "shop.example.com"
)

func (k kind) token() string { return "kubernetes:" + string(k) }

// stub returns an object with nothing but its metadata.
func (k kind) stub(metadata pulumi.Map) pulumi.Map {
	groupVersion, name, _ := strings.Cut(string(k), ":")
	return pulumi.Map{"apiVersion": pulumi.String(strings.TrimPrefix(groupVersion, "core/")), "kind": pulumi.String(name), "metadata": metadata}
}

// object returns a whole object. A new value replaces it, unless it is a custom resource.
func (k kind) object(metadata pulumi.Map, value pulumi.StringOutput) pulumi.Map {
	object := k.stub(metadata)
	switch k {
	case configMapKind:
		object["data"] = pulumi.Map{"value": value}
	case claimKind:
		object["spec"] = pulumi.Map{
			"storageClassName": value, "accessModes": pulumi.ToStringArray([]string{"ReadWriteOnce"}),
			"resources": pulumi.Map{"requests": pulumi.StringMap{"storage": pulumi.String("1Gi")}},
		}
	case statefulKind:
		labels := pulumi.StringMap{"role": pulumi.String("database")}
		object["spec"] = pulumi.Map{"serviceName": value, "selector": pulumi.Map{"matchLabels": labels}, "template": pulumi.Map{
			"metadata": pulumi.Map{"labels": labels},
			"spec":     pulumi.Map{"containers": pulumi.Array{pulumi.ToStringMap(map[string]string{"name": "main", "image": "database:1"})}},
		}}
	default:
		object["spec"] = pulumi.Map{"value": value}
	}
	return object
}

// definitionOf returns the CRD of a group's kind Note.
func definitionOf(group string, labels map[string]any) map[string]any {
	objectOf := func(name string, property any) map[string]any {
		return map[string]any{"type": "object", "properties": map[string]any{name: property}}
	}
	return map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": map[string]any{"name": "notes." + group, "labels": labels},
		"spec": map[string]any{
			"group": group, "scope": "Namespaced", "names": map[string]any{"kind": "Note", "plural": "notes"},
			"versions": []any{map[string]any{
				"name": "v1", "served": true, "storage": true,
				"schema": map[string]any{"openAPIV3Schema": objectOf("spec", objectOf("value", map[string]any{"type": "string"}))},
			}},
		},
	}
}

// liveObject is an object that a cluster has.
type liveObject struct {
	rig.Object
	kind    kind
	cluster *rig.Cluster
}

// liveObjects returns the objects of both clusters, by their app.
func liveObjects(t *testing.T) map[string][]liveObject {
	objects := map[string][]liveObject{}
	for _, cluster := range []*rig.Cluster{orchid, lily} {
		paths := map[kind]string{
			configMapKind: "/api/v1/configmaps", claimKind: "/api/v1/persistentvolumeclaims", statefulKind: "/apis/apps/v1/statefulsets",
			namespaceKind: "/api/v1/namespaces", crdKind: "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
		}
		for _, crd := range cluster.Objects(t, paths[crdKind]) {
			group := strings.TrimPrefix(crd.Name, "notes.")
			paths[kind(group+"/v1:Note")] = "/apis/" + group + "/v1/notes"
		}
		for kind, path := range paths {
			for _, o := range cluster.Objects(t, path) {
				objects[o.Labels["app"]] = append(objects[o.Labels["app"]], liveObject{o, kind, cluster})
			}
		}
	}
	return objects
}

// goneOf returns the objects whose UIDs are no longer there.
func goneOf(before []liveObject, now map[string][]liveObject) (gone []liveObject) {
	uids := map[string]bool{}
	for _, objects := range now {
		for _, o := range objects {
			uids[o.UID] = true
		}
	}
	for _, o := range before {
		if !uids[o.UID] {
			gone = append(gone, o)
		}
	}
	return gone
}
