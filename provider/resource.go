package provider

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// resource is a Pulumi resource with inputs I and state S.
type resource[I, S any] interface {
	// Check returns the inputs to use. It must return them even if it finds faults, because a faulty value is
	// printed unless it is marked secret in them.
	Check(ctx context.Context, req checkRequest[I, S]) (values[I], problem.Fields)
	Diff(ctx context.Context, old stored[I, S], news values[I]) (changes, error)
	Create(ctx context.Context, req applyRequest[I]) (id string, state values[S], err error)
	Read(ctx context.Context, old stored[I, S]) (stored[I, S], error)
	Update(ctx context.Context, old stored[I, S], req applyRequest[I]) (values[S], error)
	Delete(ctx context.Context, old stored[I, S]) error
}

// function is a Pulumi function with arguments A and result R. It reports bad arguments by
// returning invalid(faults).
type function[A, R any] func(ctx context.Context, args values[A]) (values[R], error)

// stored is what the stack's state holds for a resource.
type stored[I, S any] struct {
	id     string
	inputs values[I]
	state  values[S]
}

type checkRequest[I, S any] struct {
	urn string
	// seed is the random seed that the engine makes for this resource in this preview or update.
	seed string
	// old is empty for a new resource, under --replace, and in the second Check of a replacement. It never has an id,
	// and engines before 3.277 leave out its state.
	old  stored[I, S]
	news values[I]
}

type applyRequest[I any] struct {
	// name is the resource's name in the program.
	name    string
	inputs  values[I]
	preview bool
	// timeout is the user's customTimeouts, or zero.
	timeout time.Duration
}

// changes maps each property that changes to how.
type changes map[string]change

type change struct {
	kind    changeKind
	replace bool
	// valueAt is the path of the new value in the checked inputs, if it is not under the property's own name.
	valueAt string
}

type changeKind int

const (
	updated changeKind = iota
	added
	deleted
)

// inputChanges compares inputs one by one. An unknown value is a change, and so is a change of secretness.
func inputChanges[I any](olds, news values[I]) changes {
	found := changes{}
	for _, name := range fieldNames[I]() {
		switch had, has := olds.given(name), news.given(name); {
		case !had && has:
			found[name] = change{kind: added}
		case had && !has:
			found[name] = change{kind: deleted}
		case has && (news.unknown(name) || olds.secret(name) != news.secret(name) || !sameValue(olds, news, name)):
			found[name] = change{kind: updated}
		}
	}
	return found
}

// invalidInputs is faults as an error.
type invalidInputs problem.Fields

// invalid returns faults as an error, or nil if there are none.
func invalid(faults problem.Fields) error {
	if len(faults) == 0 {
		return nil
	}
	return invalidInputs(faults)
}

func (e invalidInputs) Error() string {
	lines := make([]string, len(e))
	for i, fault := range e {
		lines[i] = faultText(fault)
	}
	return strings.Join(lines, "\n")
}

// faultsIn returns the faults that err carries, if it was made by invalid.
func faultsIn(err error) problem.Fields {
	faults, _ := errors.AsType[invalidInputs](err)
	return problem.Fields(faults)
}

func faultText(fault problem.Field) string {
	return strings.TrimSuffix(strings.TrimPrefix(fault.Path+" "+fault.Cause+"; "+fault.Fix, " "), "; ")
}
