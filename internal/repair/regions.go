package repair

import (
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// regionsByUser returns, for each user of own, the regions of the EKS clusters that contexts pair it with. It keeps at
// most two, which is enough to tell that they disagree.
//
// Tools give the entries of every file the same names, and each such file is also used alone. So a context means the
// user and the cluster in its own file, and those of another file only where its own has none of that name.
func regionsByUser(own kubeconfig.File, others kubeconfig.List) map[string][]string {
	all := append(kubeconfig.List{own}, others...)
	regions := map[string][]string{}
	for _, doc := range all.Documents() {
		ownFirst := append(kubeconfig.List{{Document: doc}}, all...)
		for _, entry := range doc.Entries(kubeconfig.Contexts) {
			user := kubeconfig.PairedKey(entry.Get("context"), kubeconfig.Users).Name
			if doc != own.Document && doc.Entry(kubeconfig.Users, user) != nil {
				continue
			}
			var context kubeconfig.Selection
			context.User, _ = ownFirst.User(user)
			context.Context.Name = kubeconfig.NameOf(entry)
			context.Cluster, _ = ownFirst.Cluster(kubeconfig.PairedKey(entry.Get("context"), kubeconfig.Clusters).Name)
			if region := context.Region(); region != "" && len(regions[user]) < 2 && !slices.Contains(regions[user], region) {
				regions[user] = append(regions[user], region)
			}
		}
	}
	return regions
}

// regionOfUser returns the region that a user tells with no context, or "".
func regionOfUser(name string, user kubeconfig.User) string {
	return kubeconfig.Selection{User: kubeconfig.Entry[kubeconfig.User]{Name: name, Value: user}}.Region()
}
