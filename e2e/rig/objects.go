package rig

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
)

// Object is what identifies a Kubernetes object.
type Object struct {
	Namespace, Name, UID string
	Labels               map[string]string
}

// ConfigMaps lists the ConfigMaps of every namespace.
func (c *Cluster) ConfigMaps(tb TB) []Object {
	tb.Helper()
	return c.Objects(tb, "/api/v1/configmaps")
}

// Objects lists the objects at a path of the API, less those that are being deleted. A kind that is not defined has none.
func (c *Cluster) Objects(tb TB, path string) (objects []Object) {
	tb.Helper()
	var list struct {
		Items []struct {
			Metadata struct {
				Object
				DeletionTimestamp string
			}
		}
	}
	if status := c.get(path, &list); status != http.StatusOK && status != http.StatusNotFound {
		tb.Fatalf("listing %s: status %d", path, status)
	}
	for _, item := range list.Items {
		if item.Metadata.DeletionTimestamp == "" {
			objects = append(objects, item.Metadata.Object)
		}
	}
	return objects
}

// StartControllers runs the controllers without which the deletion of a Namespace or of a claim never ends.
func (c *Cluster) StartControllers(tb TB) {
	tb.Helper()
	dir := tb.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	must(tb, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"clusters": [{"name": "c", "cluster": {"server": %q, "certificate-authority-data": %q}}],
		"users": [{"name": "c", "user": {"token": %q}}], "contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}]}`,
		c.Endpoint, c.CA.Base64(), c.adminToken), 0o600))
	startDaemon(tb, dir, "kube-controller-manager", "--kubeconfig", kubeconfig, "--leader-elect=false", "--secure-port=0",
		"--controllers=namespace-controller,garbage-collector-controller,persistentvolumeclaim-protection-controller")
}
