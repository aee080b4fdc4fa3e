package audit

// clusterStep is a step that deletes an EKS cluster.
type clusterStep struct {
	cluster *workload
	reasons []string
}

// addCluster notes a step if it deletes an EKS cluster. pulumi-eks makes its clusters with pulumi-aws.
func (p *preview) addCluster(s step) {
	if kind := s.URN.kind(); kind != "aws:eks/cluster:Cluster" && kind != "aws-native:eks:Cluster" {
		return
	}
	// As a kind with a group of its own, it counts as holding data.
	cluster := &workload{object: object{kind: "Cluster.eks.amazonaws.com"}, urn: s.URN}
	if old := s.OldState; old != nil {
		if old.External || old.RetainOnDelete {
			return
		}
		cluster.parent, cluster.provider = old.Parent, old.Provider
	}
	// A replacement's second step has no reasons.
	if _, seen := p.deletedClusters[s.URN]; s.Op == "replace" || !seen && (s.Op == "delete" || s.Op == "delete-replaced") {
		p.deletedClusters[s.URN] = clusterStep{cluster, s.ReplaceReasons}
	}
}

func (s clusterStep) finding() Finding {
	f := finding(Fail, clusterDeleted, "the update deletes these EKS clusters, with all that any stack has put in them",
		"undo what causes that; to rename a cluster's resource or give it another parent, add an alias for the old one",
		"to move to a new cluster, make it beside the old one: see "+newClusterGuide)
	f.Fields = s.reasons
	return f
}
