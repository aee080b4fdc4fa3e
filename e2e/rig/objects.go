package rig

import "net/http"

// Object is what identifies a Kubernetes object.
type Object struct {
	Namespace, Name, UID string
	Labels               map[string]string
}

// ConfigMaps lists the ConfigMaps of every namespace.
func (c *Cluster) ConfigMaps(tb TB) []Object {
	tb.Helper()
	var list struct{ Items []struct{ Metadata Object } }
	if status := c.get("/api/v1/configmaps", &list); status != http.StatusOK {
		tb.Fatalf("listing ConfigMaps: status %d", status)
	}
	objects := make([]Object, len(list.Items))
	for i, item := range list.Items {
		objects[i] = item.Metadata
	}
	return objects
}
