package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// engineLog is where messages for the user go.
type engineLog interface {
	Log(ctx context.Context, severity diag.Severity, resource urn.URN, message string) error
	LogStatus(ctx context.Context, severity diag.Severity, resource urn.URN, message string) error
}

// call is one request from the engine. Every message that leaves it passes through redact, so an
// error from AWS or a child process cannot give away a secret input.
type call struct {
	urn     urn.URN
	log     engineLog
	secrets []string
	// err is the first failure to read the request.
	err error
}

type callKey struct{}

// warn shows a warning beside the resource that ctx is for.
func warn(ctx context.Context, format string, args ...any) {
	c := ctx.Value(callKey{}).(*call)
	message := c.redact(fmt.Sprintf(format, args...))
	// A warning can be all that stands before a deletion, so it is never just lost.
	if c.log == nil || c.log.Log(ctx, diag.Warning, c.urn, message) != nil {
		fmt.Fprintln(os.Stderr, "warning:", message)
	}
}

// showStatus sets the status line of the resource that ctx is for.
func showStatus(ctx context.Context, message string) {
	if c := ctx.Value(callKey{}).(*call); c.log != nil {
		_ = c.log.LogStatus(ctx, diag.Info, c.urn, c.redact(message)) // Progress only.
	}
}

// hideInMessages keeps text that is part of a secret out of every later message of this request.
func hideInMessages(ctx context.Context, text string) {
	c := ctx.Value(callKey{}).(*call)
	c.secrets = append(c.secrets, secretParts(text)...)
}

// stackName returns "project/stack" for the resource that ctx is for.
func stackName(ctx context.Context) string {
	if resource := ctx.Value(callKey{}).(*call).urn; resource.IsValid() {
		return string(resource.Project()) + "/" + string(resource.Stack())
	}
	return ""
}

// read decodes a part of the request. A failure is kept in c.err.
func read[T any](c *call, message *structpb.Struct) values[T] {
	raw, err := propertyrpc.Unmarshal(message)
	if err != nil {
		// The SDK's error can quote the value.
		c.err = status.Error(codes.InvalidArgument, "the request holds a value that is not valid in Pulumi's protocol")
	}
	c.noteSecrets(property.New(raw), false)
	return decode[T](raw)
}

func (c *call) noteSecrets(value property.Value, within bool) {
	within = within || value.Secret()
	switch {
	case value.IsString() && within:
		c.secrets = append(c.secrets, secretParts(value.AsString())...)
	case value.IsArray():
		for _, item := range value.AsArray().All {
			c.noteSecrets(item, within)
		}
	case value.IsMap():
		for _, item := range value.AsMap().All {
			c.noteSecrets(item, within)
		}
	}
}

// secretParts returns a secret with the pieces of it that a message is likely to quote alone.
func secretParts(secret string) []string {
	parts := []string{secret}
	if strings.HasPrefix(secret, "arn:") {
		parts = append(parts, secret[strings.LastIndex(secret, "/")+1:])
	} else if address, err := url.Parse(secret); err == nil {
		password, _ := address.User.Password()
		parts = append(parts, address.Hostname(), strings.ToLower(address.Hostname()), password)
	}
	// As in Pulumi's own filter: hiding anything shorter would only garble the message.
	return slices.DeleteFunc(parts, func(part string) bool { return len(part) < 3 })
}

func (c *call) redact(message string) string {
	var pairs []string
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	for _, secret := range slices.SortedFunc(slices.Values(c.secrets), longestFirst) {
		if strings.Contains(message, secret) {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	return strings.NewReplacer(pairs...).Replace(message)
}

func (c *call) failures(faults problem.Fields) []*pulumirpc.CheckFailure {
	var failures []*pulumirpc.CheckFailure
	for _, fault := range faults {
		failures = append(failures, &pulumirpc.CheckFailure{Property: fault.Path, Reason: c.redact(faultText(fault))})
	}
	return failures
}

// handle runs the handler of one request. It ends the handler's context on Cancel, and turns its
// error into one that is fit to show.
func handle[R any](ctx context.Context, s *server, resource string, handler func(context.Context, *call) (R, error)) (response R, err error) {
	c := &call{urn: urn.URN(resource), log: s.engineLog()}
	c.noteSecrets(property.New(s.access.config().raw), false)
	ctx, stop := context.WithCancel(context.WithValue(ctx, callKey{}, c))
	defer stop()
	defer context.AfterFunc(s.cancelled, stop)()
	defer func() {
		// A plugin that dies leaves every other resource's operation pending in the user's state.
		if cause := recover(); cause != nil {
			err = status.Error(codes.Internal, c.redact(fmt.Sprintf("eksauth has a bug, please report it: %v", cause)))
		}
	}()
	response, err = handler(ctx, c)
	if _, isStatus := err.(interface{ GRPCStatus() *status.Status }); err != nil && !isStatus {
		err = status.Error(codes.Unknown, c.redact(problem.Text(err)))
	}
	return response, err
}
