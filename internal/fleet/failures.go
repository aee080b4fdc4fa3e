package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscall"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// failures gathers errors, so that a cause that many meet is reported once.
type failures struct {
	distinct []*failure
	byCause  map[string]*failure
}

// failure is the first error of one cause.
type failure struct {
	err error
	// subjects met that very error, and others one that differs only in the names that AWS quotes.
	subjects, others []string
}

// add records that subject, which may be "", met err.
func (f *failures) add(subject string, err error) {
	if problem.CauseOf(err) == problem.SSOLoginEnded { // Its outer layers name the profile or the role that met it.
		subject, err = "", problem.WithHint(innermost(err), "%s", problem.Hint(err))
	}
	cause := err.Error()
	if awscall.Refused(err) && subject != "" {
		cause = awscall.Code(err) + ": " + problem.Hint(err)
	}
	if f.byCause == nil {
		f.byCause = map[string]*failure{}
	}
	first := f.byCause[cause]
	if first == nil {
		first = &failure{err: err}
		f.byCause[cause], f.distinct = first, append(f.distinct, first)
	}
	switch {
	case subject == "", slices.Contains(first.subjects, subject), slices.Contains(first.others, subject):
	case first.err.Error() != err.Error():
		first.others = append(first.others, subject)
	case !strings.Contains(err.Error(), subject):
		first.subjects = append(first.subjects, subject)
	}
}

func innermost(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// all returns each error, with the first few that met it.
func (f *failures) all() (all []error) {
	const mostNamed = 3
	for _, first := range f.distinct {
		err := first.err
		if len(first.subjects) > 0 {
			err = fmt.Errorf("%s: %w", problem.List(first.subjects, mostNamed), err)
		}
		if len(first.others) > 0 {
			err = fmt.Errorf("%w; likewise for %s", err, problem.List(first.others, mostNamed))
		}
		all = append(all, err)
	}
	return all
}
