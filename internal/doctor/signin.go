package doctor

import (
	"context"
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// SignIn runs the exec block of the config's current context once, with no terminal. If that gives no token, the error
// says why and its hint what to do. No API server is asked. If ctx ends first, the error wraps ctx's.
func SignIn(ctx context.Context, config kubeconfig.Config) error {
	e := newExam(ctx, Options{Timeout: attemptTimeout * 2 / 3}, func() ([]file, error) { return []file{{config: config}}, nil })
	if e.open() == nil {
		if _, err := e.credential(); err == nil {
			return nil
		}
	}
	for _, check := range e.run(e.path()[:5]).Checks {
		if check.Status == Fail {
			return problem.New("the kubeconfig cannot sign in: "+check.Detail, check.Fix)
		}
	}
	return fmt.Errorf("stopped signing in: %w", ctx.Err())
}

// CheckConfig makes the config check alone, which runs no program and dials nothing.
func CheckConfig(options Options) Check {
	e := newExam(context.Background(), options, func() ([]file, error) { return loadFiles(options.Kubeconfig) })
	return e.run(e.path()[:1]).Checks[0]
}
