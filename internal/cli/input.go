package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
)

const standardInput = "-"

func inputName(path string) string {
	if path == standardInput {
		return "standard input"
	}
	return path
}

func readInput(ctx context.Context, stdin io.Reader, path string) ([]byte, error) {
	return untilInterrupted(ctx, func() ([]byte, error) {
		if path != standardInput {
			return kubefile.Read(path)
		}
		data, err := yamledit.ReadAll(stdin)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", inputName(path), err)
		}
		return data, nil
	})
}

// untilInterrupted returns what read does, but stops at Ctrl-C even while a terminal or a pipe keeps read waiting.
func untilInterrupted[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return none, ctx.Err()
	case err := <-done:
		return value, err
	}
}
