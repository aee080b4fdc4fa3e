package audit

// A provider with no kubeconfig uses the current cluster of the machine that runs the update. Pulumi shows no
// replacement for that, and protect does not fire.

// losesKubeconfig reports whether a provider's kubeconfig or context gives way to the machine's. An input that is left undefined
// can arrive as a path, since the SDKs fill it from KUBECONFIG.
func losesKubeconfig(before, after *provider) bool {
	if before == nil || after == nil || after.onlyRenders() {
		return false
	}
	losesContext := before.context.given() && !after.namesItsTarget()
	return losesContext || before.kubeconfig.given() && !after.kubeconfig.given() || !before.readsFile() && after.readsFile()
}

func lostKubeconfig() Finding {
	return finding(Fail, ambientCluster,
		"the provider loses its kubeconfig or its context, so its objects go to kubectl's current cluster on the machine that runs the update",
		"give the provider its kubeconfig again, or its context; look for a value that has become undefined, such as another stack's output")
}

// judgeAmbient finds nothing unless the update starts to send a workload's object to kubectl's current cluster.
func (p *preview) judgeAmbient(s *workloadStep) Finding {
	to := s.latest().provider.urn()
	if p.lostKubeconfigs[to] || s.before != nil && losesKubeconfig(p.stored[s.before.provider], p.planned[to]) {
		return lostKubeconfig()
	}
	isNewToDefault := to.isDefault() && (s.before == nil || !s.before.provider.urn().isDefault())
	if isNewToDefault && p.hasExplicitProvider && !p.byDefault.namesItsTarget() {
		return finding(Fail, ambientCluster,
			"these objects are new to the default provider, so they go to kubectl's current cluster, although the stack has a provider of its own",
			"give these resources the provider option")
	}
	return Finding{}
}

func (p *provider) namesItsTarget() bool {
	return p.kubeconfig.given() || p.context.given() || p.cluster.given() || p.onlyRenders()
}
