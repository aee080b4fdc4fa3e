package provider

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/provider"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	eksauth "github.com/pulumieksauth/pulumi-eksauth"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

// downloadURL is the schema's pluginDownloadURL. The linker sets it in a release that is published.
var downloadURL string

// server serves the provider protocol directly: the SDK's adapter never sets HasDetailedDiff, so
// the engine would drop our detailed diffs.
type server struct {
	pulumirpc.UnimplementedResourceProviderServer

	access     *awsAccess
	resources  map[string]resourceHandler
	functions  map[string]functionHandler
	cancelled  context.Context
	cancel     context.CancelFunc
	shown      sync.Map
	fromSource atomic.Bool

	mu  sync.Mutex
	log engineLog
}

func newServer(log engineLog) *server {
	access := &awsAccess{}
	s := &server{access: access, functions: functions(access), log: log}
	s.resources = resources(access, &s.fromSource)
	s.cancelled, s.cancel = context.WithCancel(context.Background())
	return s
}

func (s *server) engineLog() engineLog {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.log
}

func (s *server) Attach(_ context.Context, req *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	host, err := provider.NewHostClient(req.GetAddress())
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = host
	return &emptypb.Empty{}, nil
}

// Handshake must claim what Configure does. It implies support for previews.
func (s *server) Handshake(_ context.Context, req *pulumirpc.ProviderHandshakeRequest) (*pulumirpc.ProviderHandshakeResponse, error) {
	s.fromSource.Store(runsFromSource(req.GetProgramDirectory()))
	return &pulumirpc.ProviderHandshakeResponse{AcceptSecrets: true}, nil
}

func (s *server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	s.cancel()
	return &emptypb.Empty{}, nil
}

func (*server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: version.String()}, nil
}

func (*server) GetSchema(context.Context, *pulumirpc.GetSchemaRequest) (*pulumirpc.GetSchemaResponse, error) {
	var schema map[string]any
	if err := json.Unmarshal(eksauth.Schema, &schema); err != nil {
		return nil, err
	}
	schema["version"] = version.String()
	if downloadURL != "" {
		schema["pluginDownloadURL"] = downloadURL
	}
	text, err := json.Marshal(schema)
	return &pulumirpc.GetSchemaResponse{Schema: string(text)}, err
}

func (s *server) CheckConfig(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return handle(ctx, s, req.GetUrn(), func(_ context.Context, c *call) (*pulumirpc.CheckResponse, error) {
		news := readValues[providerConfig](c, req.GetNews())
		config, faults := checkConfig(news)
		return checkResponse(c, news, config, faults), c.err
	})
}

// DiffConfig never replaces: that would replace every resource under this provider.
func (s *server) DiffConfig(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return handle(ctx, s, req.GetUrn(), func(_ context.Context, c *call) (*pulumirpc.DiffResponse, error) {
		olds := req.GetOldInputs()
		if len(olds.GetFields()) == 0 {
			olds = req.GetOlds()
		}
		return diffResponse(inputChanges(readValues[userConfig](c, olds), readValues[userConfig](c, req.GetNews()))), c.err
	})
}

func (s *server) Configure(ctx context.Context, req *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return handle(ctx, s, req.GetUrn(), func(_ context.Context, c *call) (*pulumirpc.ConfigureResponse, error) {
		// Refresh and destroy configure from state, with no CheckConfig, and must work whatever it
		// holds. So a fault here fails only what goes on to use the configuration.
		config, _ := checkConfig(readValues[providerConfig](c, req.GetArgs()))
		s.access.configure(config)
		return &pulumirpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, c.err
	})
}

func (s *server) Invoke(ctx context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	return handle(ctx, s, "", func(ctx context.Context, c *call) (*pulumirpc.InvokeResponse, error) {
		handler, ok := s.functions[req.GetTok()]
		if !ok {
			return nil, notInThisVersion(req.GetTok())
		}
		return handler(ctx, c, req)
	})
}

func (s *server) Check(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return dispatch(ctx, s, req, resourceHandler.check)
}

func (s *server) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return dispatch(ctx, s, req, resourceHandler.diff)
}

func (s *server) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	return dispatch(ctx, s, req, resourceHandler.create)
}

func (s *server) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return dispatch(ctx, s, req, resourceHandler.read)
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	return dispatch(ctx, s, req, resourceHandler.update)
}

func (s *server) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return dispatch(ctx, s, req, resourceHandler.delete)
}

type resourceRequest interface {
	GetUrn() string
	GetType() string
}

// dispatch hands a request to the resource that it names.
func dispatch[Q resourceRequest, R any](
	ctx context.Context, s *server, req Q, method func(resourceHandler, context.Context, *call, Q) (R, error),
) (R, error) {
	return handle(ctx, s, req.GetUrn(), func(ctx context.Context, c *call) (response R, err error) {
		token := req.GetType()
		if resource := urn.URN(req.GetUrn()); token == "" && resource.IsValid() {
			token = string(resource.Type())
		}
		handler, ok := s.resources[token]
		if !ok {
			return response, notInThisVersion(token)
		}
		return method(handler, ctx, c, req)
	})
}

func notInThisVersion(token string) error {
	return status.Errorf(codes.InvalidArgument, "eksauth %s has no %q; install the plugin version that matches the SDK", version.String(), token)
}
