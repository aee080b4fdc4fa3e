package provider

import (
	"context"
	"fmt"
	"os"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	secrets "github.com/pulumieksauth/pulumi-eksauth/internal/secret"
)

// engineLog is where messages for the user go.
type engineLog interface {
	Log(ctx context.Context, severity diag.Severity, resource urn.URN, message string) error
	LogStatus(ctx context.Context, severity diag.Severity, resource urn.URN, message string) error
}

// call is one request from the engine. Every message that leaves it passes through redact, so an
// error from AWS or a child process cannot give away a secret input.
type call struct {
	urn urn.URN
	log engineLog
	// shown has every message of this preview or update.
	shown *sync.Map
	// mu guards redactor once the request has been read.
	mu       sync.Mutex
	redactor secrets.Redactor
	// err is the first failure to read the request.
	err error
}

type callKey struct{}

// warn shows a warning beside the resource that ctx is for.
func warn(ctx context.Context, format string, args ...any) {
	show(ctx, diag.Warning, fmt.Sprintf(format, args...))
}

// inform shows a message that asks nothing of the user.
func inform(ctx context.Context, format string, args ...any) {
	show(ctx, diag.Info, fmt.Sprintf(format, args...))
}

// show gives each resource each message once, although the engine checks a replacement twice.
func show(ctx context.Context, severity diag.Severity, message string) {
	c := ctx.Value(callKey{}).(*call)
	message = c.redact(message)
	if _, repeated := c.shown.LoadOrStore(string(c.urn)+message, true); repeated {
		return
	}
	// This may be the user's only notice of a deletion, so it goes to stderr if the engine cannot take it.
	if c.log == nil || c.log.Log(ctx, severity, c.urn, message) != nil {
		fmt.Fprintf(os.Stderr, "%s: %s\n", severity, message)
	}
}

// showStatus sets the status line of the resource that ctx is for.
func showStatus(ctx context.Context, message string) {
	if c := ctx.Value(callKey{}).(*call); c.log != nil {
		_ = c.log.LogStatus(ctx, diag.Info, c.urn, c.redact(message)) // Progress only.
	}
}

// hideSecretsOf keeps the secrets of an earlier request's values out of every later message of this request.
func hideSecretsOf[T any](ctx context.Context, earlier values[T]) {
	c := ctx.Value(callKey{}).(*call)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noteSecrets("", property.New(earlier.raw), false)
}

// hideInMessages keeps text that is part of a secret out of every later message of this request.
func hideInMessages(ctx context.Context, text string) {
	c := ctx.Value(callKey{}).(*call)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.redactor.AddInput(text)
}

// urnOf returns the URN of the resource that ctx is for, or "" if it is for a function.
func urnOf(ctx context.Context) urn.URN {
	return ctx.Value(callKey{}).(*call).urn
}

// stackName returns "project/stack" for the resource that ctx is for.
func stackName(ctx context.Context) string {
	if resource := urnOf(ctx); resource.IsValid() {
		return string(resource.Project()) + "/" + string(resource.Stack())
	}
	return ""
}

// readValues decodes a part of the request. A failure is kept in c.err.
func readValues[T any](c *call, message *structpb.Struct) values[T] {
	raw := c.unmarshal(message)
	c.noteSecrets("", property.New(raw), false)
	return decode[T](raw)
}

func (c *call) unmarshal(message *structpb.Struct) property.Map {
	raw, err := propertyrpc.Unmarshal(message)
	if err != nil {
		// The SDK's error can quote the value.
		c.err = status.Error(codes.InvalidArgument, "the request holds a value that is not valid in Pulumi's protocol")
	}
	return raw
}

// noteSecrets tells the redactor to hide each secret in a value, and each credential that is not marked as a secret.
func (c *call) noteSecrets(name string, value property.Value, inSecret bool) {
	inSecret = inSecret || value.Secret()
	switch {
	case value.IsString():
		c.redactor.AddValue(name, value.AsString())
		if inSecret {
			c.redactor.AddInput(value.AsString())
		}
	case value.IsArray():
		c.redactor.AddWords(wordsOf(value)...)
		for _, item := range value.AsArray().All {
			c.noteSecrets(name, item, inSecret)
		}
	case value.IsMap():
		for key, item := range value.AsMap().All {
			c.noteSecrets(key, item, inSecret)
		}
	}
}

func (c *call) redact(message string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.redactor.Text(message)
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
	c := &call{urn: urn.URN(resource), log: s.engineLog(), shown: &s.shown, redactor: secrets.Redactor{Mask: "[secret]"}}
	s.access.noteStack(c.urn)
	c.noteSecrets("", property.New(s.access.config().raw), false)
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
