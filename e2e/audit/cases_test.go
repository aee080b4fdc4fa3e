package audit_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// stage is an app at one update. through, if set, gives it a provider of its own, whose name ends in that one's.
type stage struct {
	app
	through *provider
	// forgetsProvider leaves out the provider option.
	forgetsProvider bool
}

// mistake is an edit that loses an object, or sends it to kubectl's cluster.
type mistake struct {
	before, after stage
	// finding is what audit must report, and says a part of its detail or its advice.
	finding, says string
	// advised is the edit as audit advises it, in one or two updates.
	advised []stage
}

// claimAfterSecret is a Secret with a fixed name, and a claim that may take its namespace from it.
func claimAfterSecret(password string, takesNamespace bool) stage {
	return stage{app: app{custom: func(ctx *pulumi.Context, name string, through pulumi.ResourceOption) error {
		var secret struct {
			pulumi.CustomResourceState
			Metadata pulumi.MapOutput `pulumi:"metadata"`
		}
		inputs := kind("core/v1:Secret").stub(pulumi.Map{"name": pulumi.String(name)})
		inputs["stringData"] = pulumi.StringMap{"password": pulumi.String(password)}
		if err := ctx.RegisterResource("kubernetes:core/v1:Secret", name, inputs, &secret, through); err != nil {
			return err
		}
		metadata := app{id: name, namespace: "default"}.metadata()
		if takesNamespace {
			metadata["namespace"] = secret.Metadata.MapIndex(pulumi.String("namespace"))
		}
		return ctx.RegisterResource(claimKind.token(), name, claimKind.object(metadata, text(ctx, "first", false)), new(pulumi.CustomResourceState), through)
	}}}
}

func awsAuth(roles string, through provider) stage {
	return stage{through: &through, app: resource("core/v1:ConfigMap",
		`{"metadata": {"name": "aws-auth", "namespace": "kube-system", "labels": {"app": "NAME"}}, "data": {"mapRoles": "`+roles+`"}}`)}
}

func mistakes() map[string]mistake {
	of := func(a app) stage { return stage{app: a} }
	on := func(p provider, a app) stage { return stage{app: a, through: &p} }
	stages := func(list ...stage) []stage { return list }
	configMap, claim := app{form: plain}, app{form: autoNamed, kind: claimKind}
	withCRD := func(n neighbour) stage { return of(app{form: plain, kind: crdKind, beside: n}) }
	inNamespace := func(n neighbour) stage { return of(app{form: plain, namespace: "ID", beside: n}) }
	// A Patch of an object that is not there makes it, and stands here for one of another tool's.
	patchOnly, clientSide := app{custom: labelledPatch}, provider{more: map[string]any{"enableServerSideApply": false}}
	return map[string]mistake{
		"a Namespace is mistyped": {
			before: inNamespace(neighbour{is: itsNamespace}), after: inNamespace(neighbour{is: itsNamespace, typo: "x"}), finding: "replaced", says: "undo",
		},
		"a CRD is removed": {
			before: withCRD(neighbour{is: itsCRD}), after: withCRD(neighbour{}), finding: "removed", says: "retainOnDelete",
			advised: stages(withCRD(neighbour{is: itsCRD, retained: true}), withCRD(neighbour{})),
		},
		"an auto-named claim gets a parent": {
			before: of(claim), after: of(app{form: autoNamed, kind: claimKind, inside: true}), finding: "removed", says: "add an alias",
			advised: stages(of(app{form: autoNamed, kind: claimKind, inside: true, aliased: true})),
		},
		"a claim takes its namespace from a Secret": {
			before: claimAfterSecret("first", true), after: claimAfterSecret("second", true), finding: "replaced", says: "take an input from kubernetes:core/v1:Secret",
			advised: stages(claimAfterSecret("first", false), claimAfterSecret("second", false)),
		},
		"a resource is renamed": {
			before: of(configMap), after: of(app{form: plain, suffix: "-new"}), finding: "still-declared", says: "add an alias",
			advised: stages(of(app{form: plain, suffix: "-new", aliased: true})),
		},
		"a Chart is renamed, with only resourcePrefix": {
			before: of(app{form: helmChart, kind: claimKind, namedByChart: true}),
			after:  of(app{form: helmChart, kind: claimKind, namedByChart: true, suffix: "-new", keepsPrefix: true}), finding: "removed", says: "and name too",
			advised: stages(of(app{form: helmChart, kind: claimKind, suffix: "-new", keepsPrefix: true})),
		},
		"a ConfigGroup is renamed": {
			before: of(app{form: configGroup}), after: of(app{form: configGroup, suffix: "-new"}), finding: "still-declared", says: "set resourcePrefix",
			advised: stages(of(app{form: configGroup, suffix: "-new", keepsPrefix: true})),
		},
		"a ConfigMap becomes a Patch": {
			before: of(configMap), after: of(app{patched: true}), finding: "still-declared", says: "retainOnDelete",
			advised: stages(of(app{form: plain, retained: true}), of(app{patched: true})),
		},
		"an object leaves a release for the program": {
			before: of(app{form: helmRelease}), after: of(app{form: plain, beside: neighbour{is: emptyRelease}}), finding: "still-declared", says: "resource-policy: keep",
			advised: stages(
				of(app{form: plain, keptByHelm: true, beside: neighbour{is: fullRelease}}), of(app{form: plain, keptByHelm: true, beside: neighbour{is: emptyRelease}})),
		},
		"a release turns persistence off": {
			before: of(app{form: helmRelease, kind: claimKind}), after: of(app{beside: neighbour{is: emptyRelease}}), finding: "inside-release", says: "helm template",
		},
		"a Patch is removed, and server-side apply turned off": {
			before: on(provider{}, patchOnly), after: on(clientSide, app{}), finding: "removed", says: "remove the Patches in one update",
			advised: stages(on(provider{}, app{}), on(clientSide, app{})),
		},
		"a role is added to aws-auth": {
			before: awsAuth("one", provider{}), after: awsAuth("two", provider{}), finding: "replaced", says: "enableConfigMapMutable",
			advised: stages(awsAuth("two", provider{more: map[string]any{"enableConfigMapMutable": true}})),
		},
		"a provider gains a namespace": {
			before: on(provider{}, configMap), after: on(provider{namespace: "blue"}, configMap), finding: "namespace-changed", says: "set metadata.namespace",
			advised: stages(on(provider{namespace: "blue"}, app{form: plain, namespace: "default"})),
		},
		"a provider is renamed, and gains a CA": {
			before: on(provider{}, configMap), after: on(provider{name: "-new", route: withBundle}, configMap), finding: "same-cluster", says: "with an alias",
			advised: stages(
				on(provider{name: "-new", aliasOf: "ID", identifier: "ours"}, configMap), on(provider{name: "-new", identifier: "ours", route: withBundle}, configMap)),
		},
		"a new workload lacks its provider": {
			after: stage{app: configMap, forgetsProvider: true}, finding: "ambient-cluster", says: "provider option", advised: stages(of(configMap)),
		},
		"a provider's kubeconfig becomes undefined": {
			before: on(provider{}, app{}), after: on(provider{more: map[string]any{"kubeconfig": nil}}, configMap), finding: "ambient-cluster", says: "its kubeconfig again",
			advised: stages(on(provider{}, configMap)),
		},
	}
}

func labelledPatch(ctx *pulumi.Context, name string, through pulumi.ResourceOption) error {
	inputs := configMapKind.stub(app{id: name}.metadata())
	return ctx.RegisterResource(configMapKind.token()+"Patch", name, inputs, new(pulumi.CustomResourceState), through)
}

// add puts a stage in the program, under an ID. In its namespace and its provider's alias, "ID" stands for that.
func (p *program) add(id string, s stage) {
	s.id, s.namespace, s.provider = id, strings.ReplaceAll(s.namespace, "ID", id), 1
	if s.forgetsProvider {
		s.provider = 0
	}
	if s.through != nil {
		own := *s.through
		own.name, own.aliasOf = id+own.name, strings.ReplaceAll(own.aliasOf, "ID", id)
		s.provider, p.providers = len(p.providers), append(p.providers, own)
	}
	p.apps = append(p.apps, s.app)
}

// TestMistakesAndTheirAdvice has each app twice in one stack. One copy gets the mistake, and the other what audit advises.
func TestMistakesAndTheirAdvice(t *testing.T) {
	t.Parallel()
	rows := mistakes()
	names := slices.Sorted(maps.Keys(rows))
	mistaken, advised := func(i int) string { return fmt.Sprintf("mistaken%02d", i) }, func(i int) string { return fmt.Sprintf("advised%02d", i) }
	programAt := func(update int) program {
		p := program{providers: []provider{{}, {name: "shared", identifier: "ours"}}}
		for i, name := range names {
			row := rows[name]
			control := []stage{row.before, row.after}[min(update, 1)]
			if strings.Contains(name, "aws-auth") { // A cluster has only one.
				control.through = &provider{route: toLily}
			}
			p.add(mistaken(i), control)
			if row.advised != nil {
				p.add(advised(i), append([]stage{row.before}, row.advised...)[min(update, len(row.advised))])
			}
		}
		return p
	}
	world := rig.NewWorld(t, aws, "eksauth")
	world.Run("eksauth", "update-kubeconfig", "--name", "lily", "--region", "eu-west-1")
	current := programAt(0)
	stack := world.GoStack("shop", current.run)
	stack.Up()
	before := liveObjects(t)

	var previews []string
	for update := 1; update <= 2; update++ {
		current = programAt(update)
		previews = append(previews, stack.Preview(previewFlags...).Stdout)
		for _, d := range stack.Try("up", "--continue-on-error").Diagnostics {
			assert.False(t, isErrorOf(d, "advised"), d.Message)
		}
	}
	after := liveObjects(t)

	auditOf := func(preview, id string, flags ...string) audited {
		return runAudit(t, world, cut(t, preview, func(_, urn string) bool { return strings.Contains(urn, id) || strings.HasSuffix(urn, "::shared") }), flags...)
	}
	inLily := func(o liveObject) bool { return o.cluster == lily }
	for i, name := range names {
		row, result := rows[name], auditOf(previews[0], mistaken(i))
		require.NotEmpty(t, result.Findings, name)
		assert.Equal(t, row.finding, result.Findings[0].ID, name)
		assert.Contains(t, fmt.Sprint(result.Findings[0].Detail, result.Findings[0].Fix), row.says, name)
		assert.Equal(t, row.finding != "inside-release", result.exitCode == 1, name)
		assert.Zero(t, auditOf(previews[0], mistaken(i), "--allow", result.Findings[0].Allow).exitCode, "the approval works: %s", name)
		if row.finding == "ambient-cluster" {
			assert.True(t, slices.ContainsFunc(after[mistaken(i)], inLily), "the control: %s", name)
			assert.NotEmpty(t, after[advised(i)], name)
			assert.False(t, slices.ContainsFunc(after[advised(i)], inLily), name)
		} else {
			assert.NotEmpty(t, goneOf(before[mistaken(i)], after), "the control: %s", name)
			assert.Equal(t, row.advised != nil, len(before[advised(i)]) > 0, name)
			assert.Empty(t, goneOf(before[advised(i)], after), "the advice keeps the object: %s", name)
		}
		for _, preview := range previews {
			result := auditOf(preview, advised(i))
			assert.Zero(t, result.exitCode, "the advice passes: %s: %+v", name, result.Findings)
		}
	}
}

func isErrorOf(d apitype.DiagnosticEvent, id string) bool {
	return d.Severity == "error" && strings.Contains(d.URN, id)
}

func TestRenamingAProtectedProvider(t *testing.T) {
	t.Parallel()
	current := program{[]provider{{name: "prod", identifier: "ours", protected: true}}, []app{{id: "guarded", form: plain}}}
	world := rig.NewWorld(t, aws, "eksauth")
	stack := world.GoStack("shop", current.run)
	stack.Up()
	uid := orchid.UID(t, "guarded")

	current.providers[0].name = "production"
	result := runAudit(t, world, stack.Try("preview", previewFlags...).Stdout)
	require.Equal(t, []string{"preview-failed"}, result.ids())
	assert.Contains(t, result.Findings[0].Fix[0], "add an alias")

	current.providers[0].aliasOf = "prod"
	assert.Empty(t, runAudit(t, world, stack.Preview(previewFlags...).Stdout).ids())
	stack.Up()
	assert.Equal(t, uid, orchid.UID(t, "guarded"))
}

func TestARefreshOfAClusterThatRefusesUs(t *testing.T) {
	t.Parallel()
	refused := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("forgetful")})
	current := program{[]provider{{name: "prod", role: refused, more: map[string]any{"deleteUnreachable": true}}}, []app{{id: "forgotten", form: plain}}}
	world := rig.NewWorld(t, aws, "eksauth")
	stack := world.GoStack("shop", current.run)
	stack.Up()
	assert.Contains(t, runAudit(t, world, stack.Export()).ids(), "delete-unreachable")

	orchid.Refuse(refused)
	withRefresh := append([]string{"--refresh"}, previewFlags...)
	for _, preview := range []string{stack.Preview(withRefresh...).Stdout, stack.Pulumi("refresh", "--preview-only", "--json")} {
		result := runAudit(t, world, preview)
		require.Equal(t, []string{"forgotten"}, result.ids())
		assert.Equal(t, 1, result.exitCode)
		assert.True(t, result.names(liveObject{Object: rig.Object{Namespace: "default", Name: "forgotten"}}))
	}

	current.providers[0].more = nil
	stack.Up()
	assert.NotZero(t, stack.Try("refresh").ExitCode)
	assert.Contains(t, stack.Export(), orchid.UID(t, "forgotten"))
}

// Without the annotations that let a release adopt an object, audit passes the object's removal. This is why it may.
func TestHelmStopsAnUpdateBeforeItTakesAnObjectOver(t *testing.T) {
	t.Parallel()
	current := program{[]provider{{name: "prod"}}, []app{{id: "unadopted", form: plain}}}
	stack := rig.NewWorld(t, aws, "eksauth").GoStack("shop", current.run)
	stack.Up()
	uid := orchid.UID(t, "unadopted")

	current.apps[0].form = helmRelease
	assert.Contains(t, stack.Try("up").String(), "invalid ownership metadata")
	assert.Equal(t, uid, orchid.UID(t, "unadopted"))
}
