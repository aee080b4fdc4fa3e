package eksapi

import (
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/eks"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Errors from EKS match these with errors.Is.
var (
	// ErrNotFound means that the account has no such cluster in the region.
	ErrNotFound = errors.New("not found")
	// ErrDenied means that the credentials are good but IAM does not allow the call.
	ErrDenied = errors.New("access denied")
)

// call runs one EKS operation on the named cluster, and explains its failure.
func call[T any](ctx context.Context, e *EKS, action, name string, operation func() (T, error)) (T, error) {
	// Credentials come first: their errors are not EKS's to explain. They stay in memory for the operation.
	if _, err := e.client.Options().Credentials.Retrieve(ctx); err != nil {
		var none T
		return none, err
	}
	result, err := operation()
	return result, e.explain(err, action, name)
}

// list gathers every page of an EKS listing.
func list[Page, Item any](ctx context.Context, e *EKS, action, name string,
	pages awscall.Paginator[Page, eks.Options], read func(Page) ([]Item, *string),
) ([]Item, error) {
	return call(ctx, e, action, name, func() ([]Item, error) { return awscall.AllPages(ctx, pages, read) })
}

// classified is an error that also matches one of this package's.
type classified struct{ cause, class error }

func (c classified) Error() string   { return c.cause.Error() }
func (c classified) Unwrap() []error { return []error{c.cause, c.class} }

func (e *EKS) explain(err error, action, name string) error {
	region := e.client.Options().Region
	doing := fmt.Sprintf("eks:%s in %s", action, region)
	switch code := awscall.Code(err); {
	case code == "ResourceNotFoundException":
		return problem.WithHint(classified{fmt.Errorf("cluster %q was %w in %s", name, ErrNotFound, region), err},
			"check the name (case matters), the region, and that the credentials are for the cluster's account")
	case code == "AccessDeniedException" || code == "AccessDenied":
		return awscall.Explain(classified{err, ErrDenied}, fmt.Sprintf("%v for %s", ErrDenied, doing),
			"allow eks:"+action+" in that identity's IAM policy, or use another profile or role")
	case awscall.BadCredentials(err):
		return awscall.Explain(err, "AWS refused the credentials for "+doing, "")
	}
	return awscall.Explain(err, doing+" failed", "check the region, the network, any proxy and AWS_ENDPOINT_URL")
}
