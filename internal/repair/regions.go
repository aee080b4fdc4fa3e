package repair

import (
	"cmp"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// regionsByUser returns the regions of the EKS clusters that contexts pair with each of own's users. It keeps at most
// two, which is enough to tell that they disagree.
//
// Tools give the entries of every file the same names, and each such file is also used alone. So a context means its
// own file's user and cluster, and those of the list only where that file has none by the name.
func regionsByUser(own kubeconfig.Config, others kubeconfig.List) map[string][]string {
	ofCluster := clusterRegions(append(kubeconfig.List{{Config: own}}, others...).Merged())
	ofUser := make(map[string][]string, len(own.Users))
	pair := func(config kubeconfig.Config, elsewhere map[string]bool) {
		nearby := clusterRegions(config)
		for _, named := range config.Contexts {
			user, cluster := named.Context.User, named.Context.Cluster
			region, isNearby := nearby[cluster]
			if !isNearby {
				region = cmp.Or(ofCluster[cluster], awsname.ClusterRegion(cluster))
			}
			if region != "" && !elsewhere[user] && len(ofUser[user]) < 2 && !slices.Contains(ofUser[user], region) {
				ofUser[user] = append(ofUser[user], region)
			}
		}
	}
	pair(own, nil)
	for _, file := range others {
		defined := make(map[string]bool, len(file.Config.Users))
		for _, user := range file.Config.Users {
			defined[user.Name] = true
		}
		pair(file.Config, defined)
	}
	return ofUser
}

func clusterRegions(config kubeconfig.Config) map[string]string {
	regions := make(map[string]string, len(config.Clusters))
	for _, cluster := range config.Clusters {
		regions[cluster.Name] = cmp.Or(awsname.ClusterRegion(cluster.Name), cluster.Cluster.HostRegion())
	}
	return regions
}
