package provider

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"maps"
	"math/big"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/structpb"
)

const (
	orchidEndpoint = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"
	otherEndpoint  = "https://9Z8Y7X.gr7.eu-west-1.eks.amazonaws.com"
	orchidARN      = "arn:aws:eks:eu-west-1:111122223333:cluster/orchid"
	deployerRole   = "arn:aws:iam::111122223333:role/deployer"
)

var (
	unknown          = property.New(property.Computed)
	orchidPEM        = certificatePEM(1)
	otherPEM         = certificatePEM(2)
	orchidCA, nextCA = toBase64(orchidPEM), toBase64(otherPEM)
)

func certificatePEM(serial byte) string {
	key := ed25519.NewKeyFromSeed([]byte(strings.Repeat(string(serial), ed25519.SeedSize)))
	template := &x509.Certificate{SerialNumber: big.NewInt(int64(serial))}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		panic(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}))
}

func toBase64(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(text))
}

// props are properties as a test writes them: Go values, nested props and []any, secret(…) and unknown.
type props map[string]any

// orchid is a Kubeconfig's inputs with nothing to look up.
func orchid() props {
	return props{"clusterName": "orchid", "endpoint": orchidEndpoint, caData: orchidCA}
}

// with returns a copy with more properties. A nil one is removed.
func (p props) with(more props) props {
	merged := maps.Clone(p)
	maps.Copy(merged, more)
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	return merged
}

func secret(value any) property.Value {
	return toValue(value).WithSecret(true)
}

func toValue(value any) property.Value {
	switch value := value.(type) {
	case property.Value:
		return value
	case int:
		return property.New(float64(value))
	case map[string]any:
		return toValue(props(value))
	case props:
		items := map[string]property.Value{}
		for key, item := range value {
			items[key] = toValue(item)
		}
		return property.New(property.NewMap(items))
	case []any:
		var items []property.Value
		for _, item := range value {
			items = append(items, toValue(item))
		}
		return property.New(property.NewArray(items))
	}
	converted, err := property.Any(value)
	if err != nil {
		panic(err)
	}
	return converted
}

func (p props) message() *structpb.Struct {
	return propertyrpc.Marshal(toValue(p).AsMap())
}

// engine makes the calls that Pulumi's would, to one run of the plugin, for a resource named "prod".
type engine struct {
	t      *testing.T
	server *server
	token  string
	urn    string
	// before3277 makes it an engine that gives Check no old outputs.
	before3277 bool

	mu              sync.Mutex
	warnings, infos string
	// printed has the values that the engine would print beside the failures of each Check.
	printed  string
	statuses []string
}

func newEngine(t *testing.T, resourceType string, config props) *engine {
	e := &engine{t: t, token: "eksauth:index:" + resourceType}
	e.urn = "urn:pulumi:dev::test::" + e.token + "::prod"
	e.server = newServer(e)
	_, err := e.server.Configure(t.Context(), &pulumirpc.ConfigureRequest{Args: config.message()})
	require.NoError(t, err)
	return e
}

func (e *engine) Log(_ context.Context, severity diag.Severity, _ urn.URN, message string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if severity == diag.Info {
		e.infos += message + "\n"
	} else {
		e.warnings += message + "\n"
	}
	return nil
}

func (e *engine) LogStatus(_ context.Context, _ diag.Severity, _ urn.URN, message string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.statuses = append(e.statuses, message)
	return nil
}

func (e *engine) unmarshal(message *structpb.Struct) property.Map {
	raw, err := propertyrpc.Unmarshal(message)
	require.NoError(e.t, err)
	return raw
}

// record is a resource in a stack's state. The zero record is one that does not exist yet.
type record struct {
	id              string
	inputs, outputs property.Map
}

// text returns a string output, or "" if it is unknown.
func (r record) text(name string) string {
	text, _ := jsonValue(r.outputs.Get(name)).(string)
	return text
}

// outcome is how a preview or update of one resource went.
type outcome struct {
	record
	// op is "create", "same", "update" or "replace", or "" if Check failed.
	op       string
	diff     *pulumirpc.DiffResponse
	failures map[string]string
	err      error
}

func (e *engine) check(old record, news props) (property.Map, map[string]string) {
	return e.checkWithSeed(old, news, []byte(rand.Text()))
}

// checkWithSeed is check, under the seed that the engine makes for each resource in each run.
func (e *engine) checkWithSeed(old record, news props, seed []byte) (property.Map, map[string]string) {
	request := &pulumirpc.CheckRequest{Urn: e.urn, Type: e.token, Olds: propertyrpc.Marshal(old.inputs), News: news.message(), RandomSeed: seed}
	if !e.before3277 {
		request.OldOutputs = propertyrpc.Marshal(old.outputs)
	}
	response, err := e.server.Check(e.t.Context(), request)
	require.NoError(e.t, err)
	for _, failure := range response.GetFailures() {
		if name := failure.GetProperty(); name != "" {
			e.mu.Lock()
			e.printed += cmp.Or(plainText(toValue(news).AsMap().Get(name)), "<nil>") + "\n"
			e.mu.Unlock()
		}
	}
	return e.unmarshal(response.GetInputs()), failureTexts(response.GetFailures())
}

func failureTexts(failures []*pulumirpc.CheckFailure) map[string]string {
	texts := map[string]string{}
	for _, failure := range failures {
		// A failure that is given no property, so that the engine prints no value, starts with the property's name.
		name, _, _ := strings.Cut(failure.GetReason(), " ")
		if !slices.Contains(fieldNames[kubeconfigInputs](), strings.Split(name, "[")[0]) && name != "kubeconfig" && name != "accessKey" {
			name = ""
		}
		texts[cmp.Or(failure.GetProperty(), name)] += failure.GetReason()
	}
	return texts
}

func (e *engine) diff(old record, news property.Map) *pulumirpc.DiffResponse {
	response, err := e.server.Diff(e.t.Context(), &pulumirpc.DiffRequest{
		Urn: e.urn, Id: old.id, Olds: propertyrpc.Marshal(old.outputs), OldInputs: propertyrpc.Marshal(old.inputs), News: propertyrpc.Marshal(news),
	})
	require.NoError(e.t, err)
	return response
}

func (e *engine) preview(old record, news props) outcome { return e.step(old, news, true) }

func (e *engine) try(old record, news props) outcome { return e.step(old, news, false) }

// up runs an update that must succeed.
func (e *engine) up(old record, news props) outcome {
	e.t.Helper()
	result := e.try(old, news)
	require.Empty(e.t, result.failures)
	require.NoError(e.t, result.err)
	return result
}

func (e *engine) step(old record, news props, preview bool) (result outcome) {
	seed := []byte(rand.Text())
	if result.inputs, result.failures = e.checkWithSeed(old, news, seed); len(result.failures) > 0 {
		return result
	}
	result.op = "create"
	if old.id != "" {
		result.id, result.outputs, result.diff = old.id, old.outputs, e.diff(old, result.inputs)
		switch {
		case result.diff.GetChanges() == pulumirpc.DiffResponse_DIFF_NONE:
			result.op = "same"
			return result
		case len(result.diff.GetReplaces()) == 0:
			response, err := e.server.Update(e.t.Context(), &pulumirpc.UpdateRequest{
				Urn: e.urn, Id: old.id, Olds: propertyrpc.Marshal(old.outputs), OldInputs: propertyrpc.Marshal(old.inputs),
				News: propertyrpc.Marshal(result.inputs), Preview: preview,
			})
			result.op, result.outputs, result.err = "update", e.unmarshal(response.GetProperties()), err
			return result
		}
		result.op = "replace"
		result.inputs, result.failures = e.checkWithSeed(record{}, news, seed)
	}
	response, err := e.server.Create(e.t.Context(), &pulumirpc.CreateRequest{Urn: e.urn, Properties: propertyrpc.Marshal(result.inputs), Preview: preview})
	result.id, result.outputs, result.err = response.GetId(), e.unmarshal(response.GetProperties()), err
	return result
}

func (e *engine) refresh(old record) (record, error) {
	response, err := e.server.Read(e.t.Context(), &pulumirpc.ReadRequest{
		Urn: e.urn, Id: old.id, Inputs: propertyrpc.Marshal(old.inputs), Properties: propertyrpc.Marshal(old.outputs),
	})
	return record{id: response.GetId(), inputs: e.unmarshal(response.GetInputs()), outputs: e.unmarshal(response.GetProperties())}, err
}

func (e *engine) destroy(old record) error {
	_, err := e.server.Delete(e.t.Context(), &pulumirpc.DeleteRequest{
		Urn: e.urn, Id: old.id, OldInputs: propertyrpc.Marshal(old.inputs), Properties: propertyrpc.Marshal(old.outputs),
	})
	return err
}

// invoke calls the function that the engine was made for.
func (e *engine) invoke(args props) outcome {
	response, err := e.server.Invoke(e.t.Context(), &pulumirpc.InvokeRequest{Tok: e.token, Args: args.message()})
	return outcome{record: record{outputs: e.unmarshal(response.GetReturn())}, failures: failureTexts(response.GetFailures()), err: err}
}

// kubeconfigs starts a run of the plugin for Kubeconfig resources, with no provider configuration.
func kubeconfigs(t *testing.T) *engine {
	return newEngine(t, "Kubeconfig", nil)
}
