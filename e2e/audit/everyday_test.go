package audit_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// resource is an app of one resource, whose inputs are JSON in which NAME stands for the app's ID.
func resource(token, inputs string, options ...pulumi.ResourceOption) app {
	return app{custom: func(ctx *pulumi.Context, name string, through pulumi.ResourceOption) error {
		var values map[string]any
		if err := json.Unmarshal([]byte(strings.ReplaceAll(inputs, "NAME", name)), &values); err != nil {
			return err
		}
		groupVersion, shortKind, _ := strings.Cut(token, ":")
		values["apiVersion"], values["kind"] = strings.TrimPrefix(groupVersion, "core/"), strings.TrimSuffix(shortKind, "Patch")
		return ctx.RegisterResource("kubernetes:"+token, name, pulumi.ToMap(values), new(pulumi.CustomResourceState), append(options, through)...)
	}}
}

// The cluster has no nodes, so nothing would ever become ready.
const named = `"metadata": {"name": "NAME", "annotations": {"pulumi.com/skipAwait": "true"}}`

func deployment(image string, replicas int, options ...pulumi.ResourceOption) app {
	return resource("apps/v1:Deployment", fmt.Sprintf(`{%s, "spec": {"replicas": %d, "selector": {"matchLabels": {"app": "NAME"}},
		"template": {"metadata": {"labels": {"app": "NAME"}}, "spec": {"containers": [{"name": "main", "image": %q}]}}}}`, named, replicas, image), options...)
}

func job(image string) app {
	return resource("batch/v1:Job", fmt.Sprintf(`{%s, "spec": {"template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": %q}]}}}}`, named, image))
}

func service(port int) app {
	return resource("core/v1:Service", fmt.Sprintf(`{%s, "spec": {"ports": [{"name": "http", "port": 80, "targetPort": %d}]}}`, named, port))
}

func secret(password string) app {
	return resource("core/v1:Secret", fmt.Sprintf(`{%s, "stringData": {"password": %q}}`, named, password))
}

func clusterRole(verb string) app {
	return resource("rbac.authorization.k8s.io/v1:ClusterRole", fmt.Sprintf(`{%s, "rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": [%q]}]}`, named, verb))
}

func namespacePatch(value string) app {
	return resource("core/v1:NamespacePatch", fmt.Sprintf(`{"metadata": {"name": "green", "labels": {"NAME": %q}}}`, value))
}

type everydayChange struct {
	before, after app
	// providers, if set, gives the app a provider of its own, before and after.
	providers []provider
	// note is the finding that says what was asked for. Most changes have none.
	note string
	// needsApproval is set if that finding fails.
	needsApproval bool
}

func everydayChanges() map[string]everydayChange {
	configMap := app{form: plain}
	ofProvider := func(before, after provider) everydayChange {
		return everydayChange{before: configMap, after: configMap, providers: []provider{before, after}}
	}
	wired := provider{identifier: "ours"}
	return map[string]everydayChange{
		"nothing":                       {before: configMap, after: configMap},
		"a new ConfigMap":               {after: configMap},
		"a new Namespace":               {after: resource("core/v1:Namespace", "{"+named+"}")},
		"a new Chart":                   {after: app{form: helmChart}},
		"a new ConfigGroup":             {after: app{form: configGroup}},
		"a new release":                 {after: app{form: helmRelease}},
		"a label":                       {before: configMap, after: app{form: plain, revision: "second"}},
		"a label in a ConfigGroup":      {before: app{form: configGroup}, after: app{form: configGroup, revision: "second"}},
		"a Chart's values":              {before: app{form: helmChart}, after: app{form: helmChart, revision: "second"}},
		"a release's values":            {before: app{form: helmRelease}, after: app{form: helmRelease, value: "second"}},
		"a release's unknown value":     {before: app{form: helmRelease}, after: app{form: helmRelease, unknownValue: true}},
		"an image":                      {before: deployment("web:1", 1), after: deployment("web:2", 1)},
		"more replicas":                 {before: deployment("web:1", 1), after: deployment("web:1", 3)},
		"protect on a workload":         {before: deployment("web:1", 1), after: deployment("web:1", 1, pulumi.Protect(true))},
		"a Service's port":              {before: service(8080), after: service(9090)},
		"a ClusterRole's rules":         {before: clusterRole("get"), after: clusterRole("list")},
		"a patch":                       {before: namespacePatch("first"), after: namespacePatch("second")},
		"a patch removed":               {before: namespacePatch("first")},
		"a rename with an alias":        {before: configMap, after: app{form: plain, suffix: "-new", aliased: true}},
		"a new parent with an alias":    {before: configMap, after: app{form: plain, inside: true, aliased: true}},
		"a Chart renamed with a prefix": {before: app{form: helmChart}, after: app{form: helmChart, suffix: "-new", keepsPrefix: true}},
		"the namespace spelled out":     {before: configMap, after: app{form: plain, namespace: "default"}},
		"retainOnDelete":                {before: configMap, after: app{form: plain, retained: true}},
		"a retained object removed":     {before: app{form: plain, retained: true}},
		"a retained object handed over": {before: app{form: plain, retained: true}, after: app{form: configGroup}},

		"a ConfigMap's data":       {before: configMap, after: app{form: plain, value: "second"}, note: "replaced"},
		"an auto-named one's data": {before: app{form: autoNamed}, after: app{form: autoNamed, value: "second"}, note: "replaced"},
		"a Secret's data":          {before: secret("hunter22"), after: secret("hunter23"), note: "replaced"},
		"a Job's image":            {before: job("migrate:1"), after: job("migrate:2"), note: "replaced"},
		"an object's namespace":    {before: configMap, after: app{form: plain, namespace: "blue"}, note: "replaced"},
		"a ConfigMap removed":      {before: configMap, note: "removed"},
		"a Chart removed":          {before: app{form: helmChart}, note: "removed"},
		"a release removed":        {before: app{form: helmRelease}, note: "removed", needsApproval: true},
		"a Chart's unknown value":  {before: app{form: helmChart}, after: app{form: helmChart, unknownValue: true}, note: "hidden", needsApproval: true},

		"a role, protect and an identifier": ofProvider(provider{}, provider{assumesRole: true, protected: true, identifier: "ours"}),
		"a CA, under an identifier":         ofProvider(wired, provider{identifier: "ours", route: withBundle}),
		"an unknown role, under it":         ofProvider(wired, provider{identifier: "ours", unknown: true}),
		"a provider renamed":                ofProvider(provider{}, provider{name: "-new"}),
		"the context's namespace, kept":     ofProvider(provider{contextNamespace: "blue"}, provider{namespace: "blue"}),
	}
}

func (c everydayChange) hasUnknown() bool {
	return c.after.unknownValue || c.providers != nil && c.providers[1].unknown
}

// The changes with an unknown value get a stack of their own. What it hides could be taking over an object that another
// change removes, and audit rightly doubts that.
func TestEverydayChangesRaiseNoAlarm(t *testing.T) {
	t.Parallel()
	for prefix, unknown := range map[string]bool{"known": false, "unknown": true} {
		changes := everydayChanges()
		maps.DeleteFunc(changes, func(_ string, c everydayChange) bool { return c.hasUnknown() != unknown })
		t.Run(prefix, func(t *testing.T) { assertNoAlarm(t, prefix, changes) })
	}
}

func assertNoAlarm(t *testing.T, prefix string, changes map[string]everydayChange) {
	before := program{providers: []provider{{name: "shared", identifier: "ours"}}}
	after := program{providers: []provider{before.providers[0]}}
	ids := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		c, id := changes[name], fmt.Sprintf("%s%02d", prefix, len(ids))
		ids[name], c.before.id, c.after.id = id, id, id
		if c.providers != nil {
			c.before.provider, c.after.provider = len(before.providers), len(before.providers)
			c.providers[0].name, c.providers[1].name = id, id+c.providers[1].name
			before.providers, after.providers = append(before.providers, c.providers[0]), append(after.providers, c.providers[1])
		}
		before.apps, after.apps = append(before.apps, c.before), append(after.apps, c.after)
	}
	var approvals []string
	for name, c := range changes {
		if c.needsApproval {
			approvals = append(approvals, "--allow="+c.note+":"+ids[name])
		}
	}
	current := before
	world := rig.NewWorld(t, aws, "eksauth")
	stack := world.GoStack("shop", current.run)
	stack.Up()
	current = after
	preview := stack.Preview(previewFlags...).Stdout

	for _, input := range []string{preview, withoutExtraSteps(t, preview), stack.Preview("--json", "--refresh").Stdout} {
		assert.Equal(t, 1, runAudit(t, world, input).exitCode)
		result := runAudit(t, world, input, approvals...)
		require.Zero(t, result.exitCode, "%+v", result.Findings)
		for name, c := range changes {
			assert.Equal(t, c.note, result.on(ids[name]), name)
		}
		assert.NotContains(t, fmt.Sprint(result), "hunter2")
	}
}

// on returns the IDs of the findings that name a resource of an app.
func (a audited) on(appID string) string {
	var ids []string
	for _, f := range a.Findings {
		if strings.Contains(fmt.Sprint(f.Workloads), "::"+appID) {
			ids = append(ids, f.ID)
		}
	}
	return strings.Join(ids, ", ")
}
