package audit

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	stackPrefix = "urn:pulumi:dev::app::"
	chart       = stackPrefix + "kubernetes:helm.sh/v4:Chart::chart"
)

// with returns a copy with more names and values.
func with(original fields, more ...any) fields {
	changed := maps.Clone(original)
	for i := 0; i < len(more); i += 2 {
		changed[more[i].(string)] = more[i+1]
	}
	return changed
}

// declared is a workload of the provider "k8s", for an object given as NAME or NAMESPACE/NAME.
func declared(kind, resource, id string) fields {
	metadata := fields{"name": id}
	if namespace, name, ok := strings.Cut(id, "/"); ok {
		metadata = fields{"namespace": namespace, "name": name}
	}
	state := fields{"urn": stackPrefix + "kubernetes:" + kind + "::" + resource, "custom": true, "parent": root, "provider": providers + "k8s::1"}
	if kind == "helm.sh/v3:Release" {
		return with(state, "inputs", metadata)
	}
	return with(state, "inputs", fields{"metadata": metadata})
}

// live is declared, as the state has it.
func live(kind, resource, id string) fields { return with(declared(kind, resource, id), "id", id) }

func created(state fields) fields { return stepOf("create", nil, state) }
func deleted(state fields) fields { return stepOf("delete", state, nil) }
func kept(state fields) fields    { return stepOf("same", state, with(state, "id", "")) }

func providerUpdate(before, after fields) fields {
	return stepOf("update", providerState("k8s", "1", before), providerState("k8s", "", after))
}

func TestEachLossOfAnObject(t *testing.T) {
	const configMap, release = "core/v1:ConfigMap", "helm.sh/v3:Release"
	here, there := using(entry(orchid, "orchid")), using(entry(lily, "lily"))
	identified := with(here, "clusterIdentifier", "orchid")
	steady := kept(providerState("k8s", "1", here))
	second := func(inputs fields) fields { return kept(providerState("second", "2", inputs)) }
	onSecond := func(state fields) fields { return with(state, "provider", providers+"second::2") }
	onDefault := func(state fields) fields { return with(state, "provider", providers+"default::3") }
	old, renamed := live(configMap, "old", "default/settings"), declared(configMap, "new", "default/settings")
	inBlue := declared(configMap, "old", "blue/settings")
	withUID := func(state fields, digit string) fields {
		return with(state, "outputs", fields{"metadata": fields{"uid": strings.Repeat(digit, len(unknownValue))}})
	}
	contextInBlue := fields{"kubeconfig": strings.Replace(here["kubeconfig"].(string), `"cluster":"main"`, `"cluster":"main","namespace":"blue"`, 1)}
	unknownRole := with(identified, "kubeconfig", unknownValue)
	unchecked := func(inputs fields) fields { return stepOf("update", old, with(old, "id", "", "inputs", inputs)) }
	sameName := fields{"metadata": fields{"name": "settings", "namespace": "default"}}
	theChart := fields{"urn": chart, "custom": false}
	child := with(old, "parent", chart)
	claim, awsAuth := live("core/v1:PersistentVolumeClaim", "data", "default/data"), live(configMap, "auth", "kube-system/aws-auth")
	read := with(live(configMap, "read", "default/settings"), "external", true, "inputs", nil)
	typed := with(live("shop.io/v1:Site", "a", "default/a"), "urn", stackPrefix+"shop:shop.io/v1:Site::a")
	cluster := fields{"urn": stackPrefix + "eks:index:Cluster$aws:eks/cluster:Cluster::prod", "custom": true, "provider": stackPrefix + "pulumi:providers:aws::default::5"}
	releaseOf := func(kind, name string) fields {
		return with(live(release, "r", "default/r"), "outputs", fields{"resourceNames": fields{kind: []string{name}}})
	}
	withSettings := releaseOf("ConfigMap/v1", "settings")
	upgraded := func(state fields) fields { return stepOf("update", state, with(state, "id", "", "outputs", nil)) }
	annotated := func(state fields, key, value string) fields {
		return with(state, "outputs", fields{"metadata": fields{"annotations": fields{key: value}}})
	}

	for name, c := range map[string]struct {
		steps      []fields
		want, says string
	}{
		"removed":                      {[]fields{deleted(old)}, "note removed", "0 replaced, 1 removed"},
		"retained":                     {[]fields{deleted(with(old, "retainOnDelete", true)), created(renamed)}, "", "1 object kept, 1 created"},
		"a patch":                      {[]fields{deleted(live(configMap+"Patch", "old", "default/settings"))}, "", ""},
		"a kind that ends in Patch":    {[]fields{deleted(with(live("shop/v1:SitePatch", "old", "a"), "inputs", fields{"kind": "SitePatch"}))}, "note removed", ""},
		"only read":                    {[]fields{stepOf("discard", with(old, "external", true), nil)}, "", ""},
		"renamed":                      {[]fields{deleted(old), created(renamed)}, "fail still-declared", `(object "default/settings", new resource "new")`},
		"declared twice until now":     {[]fields{deleted(old), kept(live(configMap, "twin", "default/settings"))}, "fail still-declared", ""},
		"imported under another name":  {[]fields{deleted(old), stepOf("import", nil, renamed)}, "fail still-declared", ""},
		"another API version":          {[]fields{deleted(live("autoscaling/v1:Scaler", "a", "default/a")), created(declared("autoscaling/v2:Scaler", "a", "default/a"))}, "fail still-declared", ""},
		"another group":                {[]fields{deleted(live("one.io/v1:Route", "a", "default/a")), created(declared("two.io/v1:Route", "a", "default/a"))}, "fail removed", ""},
		"cluster-wide, and renamed":    {[]fields{deleted(live("rbac/v1:ClusterRole", "a", "view")), created(declared("rbac/v1:ClusterRole", "b", "blue/view"))}, "fail still-declared", ""},
		"its name goes to another":     {[]fields{stepOf("replace", old, declared(configMap, "old", "default/other"), "metadata.name"), created(renamed)}, "fail still-declared", ""},
		"forced, with the delete last": {[]fields{stepOf("replace", with(old, "delete", true), old, "id")}, "fail still-declared", "deleteBeforeReplace: true"},
		"a secret name, and renamed":   {[]fields{deleted(with(old, "id", "default/hunter22", "inputs", fields{"metadata": fields{"name": hiddenValue}})), created(declared(configMap, "new", "default/"+hiddenValue))}, "fail cannot-tell", "unknown or secret"},
		"renamed into another cluster": {[]fields{steady, second(there), deleted(old), created(onSecond(renamed))}, "note other-cluster", "protect: false"},
		"renamed onto a twin provider": {[]fields{steady, second(here), deleted(old), created(onSecond(renamed))}, "fail still-declared", ""},
		"renamed onto a secret one":    {[]fields{steady, second(fields{"kubeconfig": hiddenValue}), deleted(old), created(onSecond(renamed))}, "fail cannot-tell", ""},
		"removed from one of two":      {[]fields{steady, second(there), deleted(old), kept(onSecond(live(configMap, "twin", "default/settings")))}, "note removed", ""},
		"the same, told apart by UID":  {[]fields{deleted(withUID(old, "1")), kept(withUID(onSecond(live(configMap, "twin", "default/settings")), "2"))}, "note removed", ""},

		"now a Patch":                        {[]fields{deleted(old), created(declared(configMap+"Patch", "old", "default/settings"))}, "fail still-declared", "fix: set retainOnDelete"},
		"still patched":                      {[]fields{deleted(old), kept(live(configMap+"Patch", "patch", "default/settings"))}, "fail still-declared", ""},
		"now read":                           {[]fields{deleted(old), stepOf("read", nil, read)}, "fail still-declared", ""},
		"read, and edited":                   {[]fields{stepOf("replace", old, old, "data.value"), stepOf("read", read, read)}, "note replaced", ""},
		"a Patch, with no server-side apply": {[]fields{providerUpdate(here, with(here, "enableServerSideApply", false)), deleted(live(configMap+"Patch", "old", "default/settings"))}, "fail removed", "cause: enableServerSideApply"},

		"a Namespace":                   {[]fields{deleted(live("core/v1:Namespace", "ns", "blue")), kept(old)}, "fail removed", "holds data"},
		"a Namespace, mistyped":         {[]fields{stepOf("replace", live("core/v1:Namespace", "ns", "blue"), declared("core/v1:Namespace", "ns", "bleu"), "metadata.name")}, "fail replaced", "1. undo"},
		"a claim, and a Service":        {[]fields{deleted(claim), deleted(live("core/v1:Service", "a", "default/a"))}, "fail removed, note removed", "add an alias"},
		"a claim in a Chart":            {[]fields{deleted(with(claim, "parent", chart))}, "fail removed", "resourcePrefix to its old name, and name too"},
		"a claim that moves":            {[]fields{steady, second(there), stepOf("replace", claim, onSecond(claim), "provider")}, "fail other-cluster", ""},
		"a claim that follows a Secret": {[]fields{stepOf("replace", with(old, "pendingReplacement", true), old, "data"), stepOf("replace", with(claim, "pendingReplacement", true, "propertyDependencies", fields{"metadata": []any{old["urn"]}}), claim)}, "fail replaced, note replaced", `take an input from kubernetes:core/v1:ConfigMap "old"`},
		"a custom resource of k8s.io":   {[]fields{deleted(live("snapshot.storage.k8s.io/v1:VolumeSnapshot", "a", "default/a"))}, "fail removed", ""},
		"a built-in kind of k8s.io":     {[]fields{deleted(live("networking.k8s.io/v1:Ingress", "a", "default/a"))}, "note removed", ""},
		"a typed CRD":                   {[]fields{deleted(typed)}, "fail removed", ""},
		"a typed CRD's own provider":    {[]fields{deleted(with(typed, "provider", stackPrefix+"pulumi:providers:shop::main::4"))}, "fail removed", ""},
		"made a typed CRD":              {[]fields{deleted(live("shop.io/v1:Site", "a", "default/a")), created(typed)}, "fail still-declared", ""},
		"aws-auth":                      {[]fields{stepOf("replace", awsAuth, awsAuth, "data.mapRoles")}, "fail replaced", "enableConfigMapMutable"},

		"out of a release that goes":            {[]fields{deleted(withSettings), created(renamed)}, "fail still-declared", ""},
		"out of an upgraded release":            {[]fields{upgraded(withSettings), created(renamed)}, "fail still-declared", `has "ConfigMap settings", new resource "new"`},
		"the same, adopted earlier":             {[]fields{upgraded(withSettings), kept(old)}, "fail still-declared", "resource-policy"},
		"the same, and Helm keeps it":           {[]fields{upgraded(withSettings), kept(annotated(old, "helm.sh/resource-policy", "keep"))}, "", "No finding blocks"},
		"patched and read in a release":         {[]fields{upgraded(withSettings), kept(live(configMap+"Patch", "patch", "default/settings")), stepOf("read", read, read)}, "", "A Helm release is upgraded"},
		"in a release that stays":               {[]fields{kept(withSettings), deleted(old)}, "fail still-declared", ""},
		"a release with a claim":                {[]fields{upgraded(releaseOf("PersistentVolumeClaim/v1", "data"))}, "warn inside-release", `has "PersistentVolumeClaim data"`},
		"a release of unknown contents":         {[]fields{upgraded(live(release, "r", "default/r"))}, "warn inside-release", ""},
		"annotated for a new release":           {[]fields{deleted(annotated(old, "meta.helm.sh/release-name", "r")), created(declared(release, "r", "default/r"))}, "fail cannot-tell", "may adopt"},
		"annotated for an upgraded one":         {[]fields{deleted(annotated(old, "meta.helm.sh/release-name", "r")), upgraded(releaseOf("Service/v1", "web"))}, "fail cannot-tell", "may adopt"},
		"open to adoption by a release":         {[]fields{deleted(old), created(with(declared(release, "r", ""), "inputs", fields{"takeOwnership": true}))}, "fail cannot-tell", ""},
		"beside a release that cannot adopt it": {[]fields{deleted(old), created(declared(release, "r", "default/settings"))}, "note removed", ""},

		"new to the default provider":   {[]fields{kept(old), created(onDefault(declared(configMap, "b", "default/b")))}, "fail ambient-cluster", "provider option"},
		"moved to the default provider": {[]fields{stepOf("same", old, onDefault(old))}, "fail ambient-cluster", "1 object kept"},
		"a Patch on the default one":    {[]fields{steady, created(onDefault(declared(configMap+"Patch", "b", "default/b")))}, "fail ambient-cluster", ""},
		"only the default provider":     {[]fields{kept(onDefault(old)), created(onDefault(declared(configMap, "b", "default/b")))}, "", ""},
		"already on the default one":    {[]fields{steady, kept(onDefault(old))}, "", ""},
		"no kubeconfig any more":        {[]fields{providerUpdate(here, fields{"kubeconfig": nil}), kept(old), created(declared(configMap, "b", "default/b"))}, "fail ambient-cluster", `"b"`},
		"no context any more":           {[]fields{providerUpdate(fields{"context": "prod"}, nil)}, "fail ambient-cluster", ""},
		"KUBECONFIG in its place":       {[]fields{providerUpdate(identified, with(identified, "kubeconfig", "/home/ci/.kube/config"))}, "fail ambient-cluster", ""},
		"onto a provider with none":     {[]fields{steady, second(nil), stepOf("same", old, onSecond(old))}, "fail ambient-cluster", ""},

		"a cluster is replaced": {[]fields{stepOf("replace", cluster, cluster, "roleArn"), stepOf("delete-replaced", cluster, nil)}, "fail cluster-deleted", "cause: roleArn"},
		"a cluster is removed":  {[]fields{deleted(with(cluster, "urn", stackPrefix+"aws-native:eks:Cluster::prod"))}, "fail cluster-deleted", "--allow cluster-deleted:prod"},
		"a cluster is retained": {[]fields{deleted(with(cluster, "retainOnDelete", true))}, "", ""},
		"a cluster is upgraded": {[]fields{stepOf("update", cluster, cluster)}, "", ""},

		"the provider's namespace":   {[]fields{providerUpdate(here, with(here, "namespace", "blue")), stepOf("replace", old, inBlue, "metadata.namespace")}, "fail namespace-changed", "cause: namespace"},
		"the context's namespace":    {[]fields{providerUpdate(here, contextInBlue), stepOf("replace", old, inBlue, "metadata.namespace")}, "fail namespace-changed", "cause: kubeconfig.namespace"},
		"the same, in a Chart":       {[]fields{providerUpdate(here, contextInBlue), deleted(child), created(with(declared(configMap, "blue", "blue/settings"), "parent", chart))}, "fail namespace-changed", ""},
		"its own namespace":          {[]fields{steady, stepOf("replace", old, inBlue, "metadata.namespace")}, "note replaced", ""},
		"its own, without the sames": {[]fields{stepOf("replace", old, inBlue, "metadata.namespace")}, "note replaced", ""},
		"its own, in a Chart":        {[]fields{steady, deleted(child), created(with(declared(configMap, "blue", "blue/settings"), "parent", chart))}, "note replaced", ""},
		"either, on a default":       {[]fields{stepOf("replace", onDefault(old), onDefault(inBlue), "metadata.namespace")}, "fail cannot-tell", "namespace"},

		"unchecked and unchanged":    {[]fields{providerUpdate(identified, unknownRole), unchecked(sameName)}, "", "1 object kept"},
		"unchecked, with new data":   {[]fields{providerUpdate(identified, unknownRole), unchecked(with(sameName, "data", fields{"a": "b"}))}, "note replaced", "1 hidden"},
		"unchecked, and a claim":     {[]fields{providerUpdate(identified, unknownRole), stepOf("update", claim, declared("core/v1:PersistentVolumeClaim", "data", unknownValue+"/data"))}, "fail hidden", ""},
		"unchecked, with a new name": {[]fields{providerUpdate(identified, unknownRole), unchecked(fields{"metadata": fields{"name": "other"}})}, "note replaced", ""},
		"unchecked, and a namespace": {[]fields{providerUpdate(identified, with(unknownRole, "namespace", "blue")), unchecked(fields{"metadata": fields{"name": "settings"}})}, "fail namespace-changed", ""},
		"an unknown namespace":       {[]fields{providerUpdate(here, with(here, "namespace", unknownValue)), unchecked(fields{"metadata": fields{"name": "settings"}})}, "fail hidden", ""},
		"a Chart that drops it":      {[]fields{steady, kept(theChart), deleted(child)}, "note removed", ""},
		"a Chart under an unknown":   {[]fields{providerUpdate(identified, unknownRole), kept(theChart), deleted(child)}, "fail hidden", "`pulumi up --plan` will refuse"},
		"the same, and removed":      {[]fields{providerUpdate(identified, unknownRole), deleted(theChart), deleted(child)}, "note removed", ""},
		"the same, and renamed":      {[]fields{providerUpdate(identified, unknownRole), deleted(theChart), deleted(child), created(with(theChart, "urn", chart+"2"))}, "fail cannot-tell", `the new kubernetes:helm.sh/v4:Chart "chart2"`},
		"an alias and a replacement": {[]fields{stepOf("replace", old, renamed, "data.value")}, "note replaced", "apply the alias in an update of its own"},

		"another cluster, one identifier": {[]fields{providerUpdate(identified, with(there, "clusterIdentifier", "orchid")), kept(old)}, "fail not-moved", "clusterIdentifier is unchanged"},
		"a replacement with no reason":    {[]fields{stepOf("replace", old, old)}, "fail cannot-tell", ""},
		"an operation of the future":      {[]fields{stepOf("evict", old, nil)}, "fail cannot-tell", ""},
		"a deletion with no state":        {[]fields{{"op": "delete", "urn": old["urn"]}}, "fail cannot-tell", ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, previewOf(c.steps...))
			assert.Equal(t, c.want, summary(report))
			assert.Contains(t, text(t, report), c.says)
			assert.NotContains(t, text(t, report)+encode(report), "hunter22")
			assert.NotContains(t, text(t, report), showSames, "it was given")
			assert.Equal(t, c.want != "", runWith(t, Policy{Strict: true}, previewOf(c.steps...)).Failed())
		})
	}
}

func TestAChartWithAnUnknownValue(t *testing.T) {
	here, newCA := using(entry(orchid, "orchid")), using(entry(orchid, "new"))
	provider := providerState("k8s", "1", here)
	for name, c := range map[string]struct {
		steps []fields
		want  string
	}{
		"it stays":        {[]fields{kept(provider)}, "fail hidden"},
		"a new CA":        {[]fields{stepOf("replace", provider, providerState("k8s", "", newCA), "kubeconfig")}, "fail same-cluster"},
		"another cluster": {[]fields{stepOf("replace", provider, providerState("k8s", "", using(entry(lily, "lily"))), "kubeconfig")}, "fail hidden"},
		"it is patched":   {[]fields{kept(provider), kept(live("core/v1:ConfigMapPatch", "patch", "default/a"))}, "fail hidden"},
	} {
		preview := previewOf(append(c.steps, deleted(with(live("core/v1:ConfigMap", "a", "default/a"), "parent", chart)))...)
		preview["diagnostics"] = []fields{{"urn": chart, "severity": "warning", "message": "warning: Input properties have unknown values. Preview is incomplete.\n"}}
		assert.Equal(t, c.want, summary(run(t, preview)), name)
	}
}

func TestWhatHoldsDataComesFirst(t *testing.T) {
	report := run(t, previewOf(
		deleted(live("apps/v1:Deployment", "a", "default/a")), deleted(live("core/v1:PersistentVolumeClaim", "z", "default/z")),
		deleted(with(live("core/v1:Secret", "a", "default/a"), "provider", providers+"a::1")),
	))
	assert.Equal(t, "z", report.Findings[0].Workloads[0].name())
}

func TestAPreviewWhoseStepsAreMissingHasFailed(t *testing.T) {
	removal := previewOf(deleted(live("core/v1:ConfigMap", "a", "default/a")))
	for name, input := range map[string]fields{
		"only warnings":          {"diagnostics": []fields{{"severity": "warning", "message": "the policy pack did not load"}}},
		"only configuration":     {"config": fields{"aws:region": "eu-west-1"}},
		"a step is not listed":   with(removal, "steps", previewOf()["steps"]),
		"a step is not counted":  with(removal, "changeSummary", fields{"same": 1}),
		"an empty summary alone": {"changeSummary": fields{}},
	} {
		assert.Contains(t, summary(run(t, input)), "fail preview-failed", name)
	}
}
