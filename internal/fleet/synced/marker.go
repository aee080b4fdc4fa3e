package synced

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// syncMarkerName is the name of the item in the extensions of each entry that sync wrote.
const syncMarkerName = "eksauth-sync"

// Origin is the cluster and the identity that sync wrote a context for. A cluster entry's has no identity.
//
// Its keys, and the names made from it, are frozen: by them every later release knows sync's entries.
type Origin struct {
	ClusterARN string `json:"arn"`
	SSOSession string `json:"ssoSession,omitempty"`
	SSORole    string `json:"ssoRole,omitempty"`
	Profile    string `json:"profile,omitempty"`
}

// syncMarker is what sync writes into an entry.
type syncMarker struct {
	Origin
	// Name is the name that sync last gave a context. It tells a new template from a renaming by hand.
	Name string `json:"name,omitempty"`
}

func (m syncMarker) extensions() []kubeconfig.Extension {
	return []kubeconfig.Extension{{Name: syncMarkerName, Extension: m}}
}

// readSyncMarker returns the zero marker for an entry that has none.
func readSyncMarker(body *yamledit.Node) syncMarker {
	data := kubeconfig.ExtensionItem(body, syncMarkerName).Get("extension")
	text := func(key string) string { return data.Get(key).Text() }
	return syncMarker{Origin{text("arn"), text("ssoSession"), text("ssoRole"), text("profile")}, text("name")}
}

// of returns the origin that the section's entry is marked with.
func (o Origin) of(section kubeconfig.Section) Origin {
	if section == kubeconfig.Clusters {
		return Origin{ClusterARN: o.ClusterARN}
	}
	return o
}

// key names the origin's cluster or user. Neither name depends on the template or on any other cluster.
func (o Origin) key(section kubeconfig.Section) kubeconfig.Key {
	cluster, _ := awsname.ParseClusterRef(o.ClusterARN)
	name := cluster.Name + "." + cluster.Region + "." + cluster.Account
	switch {
	case section == kubeconfig.Clusters:
	case o.Profile != "":
		name += ".profile:" + o.Profile
	default:
		name += ".sso:" + o.SSOSession + ":" + o.SSORole
	}
	return kubeconfig.Key{Section: section, Name: name}
}

// pairedBy reports whether a context still uses the origin's cluster and user. If not, someone has taken it over.
func (o Origin) pairedBy(context *yamledit.Node) bool {
	return o.ClusterARN != "" && kubeconfig.PairedKey(context, kubeconfig.Clusters) == o.key(kubeconfig.Clusters) &&
		kubeconfig.PairedKey(context, kubeconfig.Users) == o.key(kubeconfig.Users)
}

// HasSynced is a test for Choose: the file has a context from sync, for an origin that passes test.
func HasSynced(test func(Origin) bool) func(*kubeconfig.Document) bool {
	return func(doc *kubeconfig.Document) bool {
		for _, entry := range doc.Entries(kubeconfig.Contexts) {
			if m := readSyncMarker(entry.Get("context")); m.ClusterARN != "" && test(m.Origin) {
				return true
			}
		}
		return false
	}
}
