package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// resourceHandler is a resource with its types erased.
type resourceHandler interface {
	check(context.Context, *call, *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error)
	diff(context.Context, *call, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error)
	create(context.Context, *call, *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error)
	read(context.Context, *call, *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error)
	update(context.Context, *call, *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error)
	delete(context.Context, *call, *pulumirpc.DeleteRequest) (*emptypb.Empty, error)
}

type typedResource[I, S any] struct {
	resource[I, S]
}

func serveResource[I, S any](r resource[I, S]) resourceHandler {
	return typedResource[I, S]{r}
}

func readStored[I, S any](c *call, id string, inputs, state *structpb.Struct) stored[I, S] {
	if len(inputs.GetFields()) == 0 {
		return stored[I, S]{id: id, state: readValues[S](c, state)}
	}
	// Only the inputs add to what messages hide. Whatever is secret in an output came from an input, and hiding the
	// rest of that output, such as the word "aws", would garble messages.
	return stored[I, S]{id: id, inputs: readValues[I](c, inputs), state: decode[S](c.unmarshal(state))}
}

func readApply[I any](c *call, inputs *structpb.Struct, preview bool, seconds float64) applyRequest[I] {
	req := applyRequest[I]{inputs: readValues[I](c, inputs), preview: preview, timeout: time.Duration(seconds * float64(time.Second))}
	if c.urn.IsValid() {
		req.name = c.urn.Name()
	}
	if !preview && req.inputs.raw.HasComputed() {
		c.err = errors.New("an input is still unknown, which only a preview allows")
	}
	return req
}

func (r typedResource[I, S]) check(ctx context.Context, c *call, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	old, news := readStored[I, S](c, "", req.GetOlds(), req.GetOldOutputs()), readValues[I](c, req.GetNews())
	if c.err != nil {
		return nil, c.err
	}
	inputs, faults := r.Check(ctx, checkRequest[I, S]{urn: req.GetUrn(), seed: string(req.GetRandomSeed()), old: old, news: news})
	// A Check that was cancelled may have left work undone, so it must not pass.
	return checkResponse(c, news, inputs, faults), ctx.Err()
}

func checkResponse[I any](c *call, news, inputs values[I], faults problem.Fields) *pulumirpc.CheckResponse {
	for _, fault := range inputs.malformed {
		inputs = markCredentials(inputs, fault.Path)
	}
	failures := c.failures(faults)
	for _, failure := range failures {
		// The engine opens a failure with the property's value as the program gave it: "<nil>" if there is none, a whole
		// certificate, or a password that only Check has marked secret. With no property it prints the reason alone, and
		// that starts with the property's name.
		const longestValue = 120
		value := news.raw.Get(failure.Property)
		if value.IsNull() || inputs.raw.Get(failure.Property).HasSecrets() || len(fmt.Sprint(jsonValue(value))) > longestValue {
			failure.Property = ""
		}
	}
	return &pulumirpc.CheckResponse{Inputs: propertyrpc.Marshal(inputs.raw), Failures: failures}
}

func (r typedResource[I, S]) diff(ctx context.Context, c *call, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	old, news := readStored[I, S](c, req.GetId(), req.GetOldInputs(), req.GetOlds()), readValues[I](c, req.GetNews())
	if c.err != nil {
		return nil, c.err
	}
	found, err := r.Diff(ctx, old, news)
	if err != nil {
		return nil, err
	}
	return diffResponse(found), nil
}

func diffResponse(found changes) *pulumirpc.DiffResponse {
	response := &pulumirpc.DiffResponse{
		Changes:         pulumirpc.DiffResponse_DIFF_NONE,
		Diffs:           slices.Sorted(maps.Keys(found)),
		DetailedDiff:    map[string]*pulumirpc.PropertyDiff{},
		HasDetailedDiff: true,
	}
	kinds := map[change]pulumirpc.PropertyDiff_Kind{
		{kind: added}:                  pulumirpc.PropertyDiff_ADD,
		{kind: added, replace: true}:   pulumirpc.PropertyDiff_ADD_REPLACE,
		{kind: deleted}:                pulumirpc.PropertyDiff_DELETE,
		{kind: deleted, replace: true}: pulumirpc.PropertyDiff_DELETE_REPLACE,
		{kind: updated}:                pulumirpc.PropertyDiff_UPDATE,
		{kind: updated, replace: true}: pulumirpc.PropertyDiff_UPDATE_REPLACE,
	}
	for _, name := range response.Diffs {
		how := found[name]
		response.Changes = pulumirpc.DiffResponse_DIFF_SOME
		// InputDiff is set even for an output. Without it the engine, which has no new value yet, shows a deletion.
		response.DetailedDiff[name] = &pulumirpc.PropertyDiff{Kind: kinds[change{kind: how.kind, replace: how.replace}], InputDiff: true}
		if how.valueAt != "" { // The engine displays a change only if it finds a value at that path.
			response.DetailedDiff[how.valueAt] = response.DetailedDiff[name]
		}
		if how.replace {
			response.Replaces = append(response.Replaces, name)
		}
	}
	return response
}

func (r typedResource[I, S]) create(ctx context.Context, c *call, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	apply := readApply[I](c, req.GetProperties(), req.GetPreview(), req.GetTimeout())
	if c.err != nil {
		return nil, c.err
	}
	id, state, err := r.Create(ctx, apply)
	if err != nil {
		return nil, err
	}
	return &pulumirpc.CreateResponse{Id: id, Properties: propertyrpc.Marshal(state.raw)}, nil
}

func (r typedResource[I, S]) read(ctx context.Context, c *call, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	old := readStored[I, S](c, req.GetId(), req.GetInputs(), req.GetProperties())
	if c.err != nil {
		return nil, c.err
	}
	if !slices.ContainsFunc(fieldNames[S](), old.state.given) {
		return nil, problem.New("there is nothing to import: this resource exists only in a stack's state",
			"declare it in the program without import or get, and it is made from its inputs")
	}
	now, err := r.Read(ctx, old)
	if err != nil {
		return nil, err
	}
	response := &pulumirpc.ReadResponse{Id: now.id, Properties: propertyrpc.Marshal(now.state.raw)}
	if now.inputs.raw.Len() > 0 {
		response.Inputs = propertyrpc.Marshal(now.inputs.raw)
	}
	return response, nil
}

func (r typedResource[I, S]) update(ctx context.Context, c *call, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	old := readStored[I, S](c, req.GetId(), req.GetOldInputs(), req.GetOlds())
	apply := readApply[I](c, req.GetNews(), req.GetPreview(), req.GetTimeout())
	if c.err != nil {
		return nil, c.err
	}
	state, err := r.Update(ctx, old, apply)
	if err != nil {
		return nil, err
	}
	return &pulumirpc.UpdateResponse{Properties: propertyrpc.Marshal(state.raw)}, nil
}

func (r typedResource[I, S]) delete(ctx context.Context, c *call, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	old := readStored[I, S](c, req.GetId(), req.GetOldInputs(), req.GetProperties())
	if c.err != nil {
		return nil, c.err
	}
	return &emptypb.Empty{}, r.Delete(ctx, old)
}

// functionHandler is a function with its types erased.
type functionHandler func(context.Context, *call, *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error)

func serveFunction[A, R any](f function[A, R]) functionHandler {
	return func(ctx context.Context, c *call, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
		args := readValues[A](c, req.GetArgs())
		if c.err != nil {
			return nil, c.err
		}
		if args.raw.HasComputed() {
			// A result cannot be unknown. An empty one is how the engine itself answers such a call.
			return &pulumirpc.InvokeResponse{Return: &structpb.Struct{}}, nil
		}
		result, err := f(ctx, args)
		if faults := faultsIn(err); len(faults) > 0 {
			return &pulumirpc.InvokeResponse{Failures: c.failures(faults)}, nil
		} else if err != nil {
			return nil, err
		}
		return &pulumirpc.InvokeResponse{Return: propertyrpc.Marshal(result.raw)}, nil
	}
}
