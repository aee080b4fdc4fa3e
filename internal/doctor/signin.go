package doctor

import (
	"context"
	"fmt"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// SignIn runs the exec block of the config's current context once, with no terminal. If that gives no token, the error
// says why and its hint what to do. The cluster entry may be empty, as no API server is asked. If ctx ends first, the
// error wraps ctx's.
func SignIn(ctx context.Context, config kubeconfig.Config) error {
	e := newResourceExam(ctx, patient, config)
	selection, _ := e.source.files.Resolve("") // Its only objection to a resource's output is that empty entry.
	if err := e.take(selection); err != nil {
		return problem.New(e.showLine(err.Error()), "check the Kubeconfig's inputs")
	}
	if _, err := e.credential(); err == nil {
		return nil
	}
	return e.signInError()
}

// signInError explains why the exec block gave no token, and does not run it again.
func (e *exam) signInError() error {
	if check, failed := e.run(e.tokenSteps()).first(Fail); failed {
		return problem.New("the kubeconfig cannot sign in: "+check.ID+": "+check.Detail, check.Fix)
	}
	return fmt.Errorf("stopped signing in: %w", e.ctx.Err())
}
