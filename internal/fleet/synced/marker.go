package synced

import (
	"cmp"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

// markerName is the name of the item in the extensions of each entry that sync wrote.
const markerName = "eksauth-sync"

const profileInUserName = ".profile:"

// Origin is the cluster and the identity that sync wrote a context for. A cluster entry's has no identity.
//
// Its keys, and the names made from it, are frozen: by them every later release knows sync's entries.
type Origin struct {
	ClusterARN string `json:"arn"`
	SSOSession string `json:"ssoSession,omitempty"`
	SSORole    string `json:"ssoRole,omitempty"`
	Profile    string `json:"profile,omitempty"`
}

// marker is what sync writes into an entry. Release 0.2.0 wrote only Origin and Name.
type marker struct {
	Origin
	// StartURL, on a context and a user, is the portal that gave the role. Two AWS config files can each have a session
	// of one name.
	StartURL string `json:"ssoStartUrl,omitempty"`
	// Name is the name that sync last gave a context. It tells a new template from a renaming by hand.
	Name string `json:"name,omitempty"`
	// Endpoint, on a cluster, is the one that EKS gave. It tells a tunnel that was set by hand from a new cluster.
	Endpoint string `json:"endpoint,omitempty"`
	// ContextRemoved, on a user, says that sync's own context has been removed, so any that is left is a copy.
	ContextRemoved bool `json:"contextRemoved,omitempty"`
}

func (m marker) extensions() []kubeconfig.Extension {
	return []kubeconfig.Extension{{Name: markerName, Extension: m}}
}

func markerNode(body *yamledit.Node) *yamledit.Node {
	return kubeconfig.ExtensionItem(body, markerName).Get("extension")
}

// readMarker returns the zero marker for an entry that has none.
func readMarker(body *yamledit.Node) marker {
	data := markerNode(body)
	text := func(key string) string { return data.Get(key).Text() }
	m := marker{
		Origin:   Origin{text("arn"), text("ssoSession"), text("ssoRole"), text("profile")},
		StartURL: text("ssoStartUrl"), Name: text("name"), Endpoint: text("endpoint"), ContextRemoved: text("contextRemoved") == "true",
	}
	// A profile can be named after its account, as 012345678901. PyYAML saves that with no quotes, and kubectl then saves
	// it as the number 12345678901. The name of the user and the exec block still have it whole.
	if data.Get("profile").Kind() == yamledit.Number {
		_, inUserName, _ := strings.Cut(body.Get("user").Text(), profileInUserName)
		m.Profile = cmp.Or(inUserName, kubeconfig.BlockOf(body).Profile, m.Profile)
	}
	return m
}

// OriginOf returns what sync wrote a context for, and false if the context is not sync's.
func OriginOf(context kubeconfig.Context) (Origin, bool) {
	body := yamledit.Encode(context)
	origin := readMarker(body).Origin
	return origin, origin.isUsedBy(body)
}

// Cluster returns the parts of the cluster's ARN.
func (o Origin) Cluster() awsname.ClusterRef {
	cluster, _ := awsname.ParseClusterRef(o.ClusterARN) // An ARN that was spoilt by hand matches no request.
	return cluster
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
	cluster := o.Cluster()
	name := cluster.Name + "." + cluster.Region + "." + cluster.Account
	switch {
	case section == kubeconfig.Clusters:
	case o.Profile != "":
		name += profileInUserName + o.Profile
	default:
		name += ".sso:" + o.SSOSession + ":" + o.SSORole
	}
	return kubeconfig.Key{Section: section, Name: name}
}

// body returns the origin's cluster or user in doc, or nil.
func (o Origin) body(doc *kubeconfig.Document, section kubeconfig.Section) *yamledit.Node {
	return doc.Body(section, o.key(section).Name)
}

// isUsedBy reports whether a context still uses the origin's cluster and user. If not, someone has taken it over.
func (o Origin) isUsedBy(context *yamledit.Node) bool {
	return o.ClusterARN != "" && kubeconfig.PairedKey(context, kubeconfig.Clusters) == o.key(kubeconfig.Clusters) &&
		kubeconfig.PairedKey(context, kubeconfig.Users) == o.key(kubeconfig.Users)
}

// Record is what a file says of one origin at one time. If another sync writes the origin anew, for a new cluster of
// the same name, its Record changes, and so what was proved of the old one does not apply to it.
type Record struct {
	Origin
	// StartURL is the portal that gave the role. It is "" for a profile, and in what release 0.2.0 wrote.
	StartURL string
	endpoint string
}

func recordOf(doc *kubeconfig.Document, body *yamledit.Node) Record {
	m := readMarker(body)
	cluster := m.body(doc, kubeconfig.Clusters)
	return Record{m.Origin, m.StartURL, cmp.Or(readMarker(cluster).Endpoint, cluster.Get("server").Text())}
}

// Records returns the record of each entry that sync wrote in doc.
func Records(doc *kubeconfig.Document) map[Record]bool {
	records := map[Record]bool{}
	for _, section := range kubeconfig.Sections() {
		for _, entry := range doc.Entries(section) {
			if body := entry.Get(string(section)); readMarker(body).ClusterARN != "" {
				records[recordOf(doc, body)] = true
			}
		}
	}
	return records
}

// UserOrigins returns the origin of each user that sync wrote in doc, which may be nil. It does not go by contexts, which
// people copy into other files.
func UserOrigins(doc *kubeconfig.Document) (origins []Origin) {
	if doc == nil {
		return nil
	}
	for _, entry := range doc.Entries(kubeconfig.Users) {
		if m := readMarker(entry.Get("user")); m.ClusterARN != "" {
			origins = append(origins, m.Origin)
		}
	}
	return origins
}
