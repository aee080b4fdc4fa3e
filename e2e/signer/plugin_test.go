package signer_test

import (
	"bufio"
	"encoding/json"
	"strings"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
)

// plugin is the real Pulumi plugin, spoken to with no engine, which would take seconds for each setup.
type plugin struct {
	m      *machine
	client pulumirpc.ResourceProviderClient
	stop   func()
}

// object is a function's arguments or result.
type object = map[string]any

func (m *machine) startPlugin(env []string) plugin {
	command := m.Command(authenticator.PluginProgram)
	command.Env = env
	stdout, err := command.StdoutPipe()
	require.NoError(m.t, err)
	require.NoError(m.t, command.Start())
	port, err := bufio.NewReader(stdout).ReadString('\n')
	require.NoError(m.t, err)
	connection, err := grpc.NewClient("127.0.0.1:"+strings.TrimSpace(port), grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
	require.NoError(m.t, err)
	p := plugin{m, pulumirpc.NewResourceProviderClient(connection), func() { _, _, _ = connection.Close(), command.Process.Kill(), command.Wait() }}
	_, err = p.client.Configure(m.t.Context(), &pulumirpc.ConfigureRequest{Args: &structpb.Struct{}, AcceptSecrets: true})
	require.NoError(m.t, err)
	return p
}

// invoke calls a function, whose arguments must be valid, and decodes its result.
func (p plugin) invoke(function string, args object, result any) error {
	encoded, err := structpb.NewStruct(args)
	require.NoError(p.m.t, err)
	answer, err := p.client.Invoke(p.m.t.Context(), &pulumirpc.InvokeRequest{Tok: "eksauth:index:" + function, Args: encoded})
	if err != nil {
		return err
	}
	require.Empty(p.m.t, answer.GetFailures())
	text, err := answer.GetReturn().MarshalJSON()
	require.NoError(p.m.t, err)
	return json.Unmarshal(text, result)
}
