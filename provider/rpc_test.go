package provider

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	eksauth "github.com/pulumieksauth/pulumi-eksauth"
)

const plantedSecret = "hunter2"

// mangler damages valid properties at random.
type mangler struct {
	*rand.Rand
	names []string
}

func oneOf[T any](m mangler, choices ...T) T {
	return choices[m.IntN(len(choices))]
}

func object(fields map[string]*structpb.Value) *structpb.Value {
	return structpb.NewStructValue(&structpb.Struct{Fields: fields})
}

func (m mangler) value(depth int) *structpb.Value {
	text := structpb.NewStringValue
	switch kind := m.IntN(12); {
	case kind == 0:
		return oneOf(m, structpb.NewNullValue(), &structpb.Value{}, nil, structpb.NewBoolValue(false))
	case kind == 1:
		return structpb.NewNumberValue(oneOf(m, 0, -1, 0.5, 900, 1e300, math.NaN(), math.Inf(1)))
	case kind == 2:
		return text(sig.UnknownStringValue)
	case kind == 3:
		return object(map[string]*structpb.Value{sig.Key: text(sig.Secret), "value": text(oneOf(m, "", "-", "arn:aws:eks:", "https://") + plantedSecret)})
	case kind < 8 || depth == 0:
		return text(oneOf(m, "", " ", "-", "\x00", "\xff", "%s%", "arn:", "arn:::::", "https://", "https://[", "://", "{", "[]", "{}", "a: &a [*a]",
			"users: [null]", "eksauth", "eu-west-1", orchidARN, deployerRole, orchidPEM[:100], strings.Repeat("x", 5000)))
	case kind == 8:
		return structpb.NewListValue(&structpb.ListValue{Values: []*structpb.Value{m.value(depth - 1), m.value(depth - 1)}})
	case kind == 9:
		return object(map[string]*structpb.Value{oneOf(m, "", "A", "users", "AWS_SESSION_TOKEN", "args"): m.value(depth - 1)})
	default:
		signature := oneOf(m, sig.Secret, sig.Secret, sig.Secret, sig.OutputValue, sig.ResourceReference, sig.AssetSig, sig.ArchiveSig, "?")
		return object(map[string]*structpb.Value{sig.Key: text(signature), oneOf(m, "value", "value", "urn", "text", "assets"): m.value(depth - 1)})
	}
}

func (m mangler) mangle(valid props) *structpb.Struct {
	if m.IntN(20) == 0 {
		return nil
	}
	message := valid.message()
	for range m.IntN(3) {
		names := oneOf(m, m.names, slices.Sorted(maps.Keys(valid.with(props{"region": ""}))))
		if name := oneOf(m, names...); m.IntN(5) == 0 {
			delete(message.Fields, name)
		} else {
			message.Fields[name] = m.value(2)
		}
	}
	return message
}

func TestNoRequestPanicsOrShowsASecret(t *testing.T) {
	awsWithOrchid(t)
	t.Chdir(t.TempDir()) // A mangled path is a relative one.
	m := mangler{Rand: rand.New(rand.NewPCG(6, 1))}
	for _, object := range schemaObjects(t, eksauth.Schema) {
		m.names = slices.AppendSeq(m.names, maps.Keys(object.Properties))
	}
	slices.Sort(m.names)
	made := kubeconfigs(t).up(record{}, orchid())
	document := props{"kubeconfig": made.text("kubeconfig")}
	valid := map[string]props{
		"Kubeconfig": orchid(), "KubeconfigFile": document, "getKubeconfig": lookedUp(), "getToken": lookedUp(),
		"getClusterInfo": lookedUp(), "repairKubeconfig": document, "Nothing": {},
	}
	states := map[string]props{
		"Kubeconfig":     jsonValue(toValue(made.outputs)).(map[string]any),
		"KubeconfigFile": jsonValue(toValue(newEngine(t, "KubeconfigFile", nil).up(record{}, document).outputs)).(map[string]any),
	}

	succeeded := map[string]int{}
	for round := range 1500 {
		name := oneOf(m, slices.Sorted(maps.Keys(valid))...)
		e := newEngine(t, name, nil)
		s, urn, id := e.server, oneOf(m, e.urn, e.urn, e.urn, e.urn, e.urn, "", "urn:pulumi:"), oneOf(m, "prod", "")
		olds, news, state := m.mangle(valid[name]), m.mangle(valid[name]), m.mangle(props{}.with(states[name]))
		preview, seconds := m.IntN(2) == 0, oneOf(m, 0, -1, 1e300, math.NaN())
		config := m.mangle(props{})
		// A mangled role is denied, and a mangled region has no cluster: neither may hold up the test.
		ctx, stop := context.WithTimeout(t.Context(), time.Second)
		try := func(method string) func(any, error) {
			return func(response any, err error) {
				require.NotEqual(t, codes.Internal, status.Code(err), "round %d, %s of %s: %v", round, method, name, err)
				shown := e.warnings + status.Convert(err).Message()
				if failed, ok := response.(interface {
					GetFailures() []*pulumirpc.CheckFailure
				}); ok {
					shown += strings.Join(slices.Collect(maps.Values(failureTexts(failed.GetFailures()))), "")
				}
				require.NotContains(t, shown, plantedSecret, "round %d, %s of %s", round, method, name)
				if err == nil {
					succeeded[method]++
				}
			}
		}
		try("CheckConfig")(s.CheckConfig(ctx, &pulumirpc.CheckRequest{Urn: urn, News: config}))
		try("DiffConfig")(s.DiffConfig(ctx, &pulumirpc.DiffRequest{Urn: urn, Olds: olds, News: config}))
		try("Configure")(s.Configure(ctx, &pulumirpc.ConfigureRequest{Args: config}))
		try("Invoke")(s.Invoke(ctx, &pulumirpc.InvokeRequest{Tok: e.token, Args: news}))
		try("Check")(s.Check(ctx, &pulumirpc.CheckRequest{Urn: urn, Olds: olds, OldOutputs: state, News: news}))
		try("Diff")(s.Diff(ctx, &pulumirpc.DiffRequest{Urn: urn, Id: id, Olds: state, OldInputs: olds, News: news}))
		try("Create")(s.Create(ctx, &pulumirpc.CreateRequest{Urn: urn, Properties: news, Preview: preview, Timeout: seconds}))
		try("Read")(s.Read(ctx, &pulumirpc.ReadRequest{Urn: urn, Id: id, Inputs: olds, Properties: state}))
		try("Update")(s.Update(ctx, &pulumirpc.UpdateRequest{Urn: urn, Id: id, Olds: state, OldInputs: olds, News: news, Preview: preview, Timeout: seconds}))
		try("Delete")(s.Delete(ctx, &pulumirpc.DeleteRequest{Urn: urn, Id: id, OldInputs: olds, Properties: state}))
		stop()
	}
	for _, method := range []string{"CheckConfig", "DiffConfig", "Configure", "Invoke", "Check", "Diff", "Create", "Read", "Update", "Delete"} {
		assert.Greater(t, succeeded[method], 50, "%s must get past its first checks", method)
	}
}

func TestAPanicIsAnErrorAndNotADeadPlugin(t *testing.T) {
	_, err := handle(t.Context(), newServer(nil), "", func(context.Context, *call) (any, error) { panic("oops") })
	assert.Equal(t, codes.Internal, status.Code(err))
}
