package probe

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Unanswered reports whether AWS left a question unanswered, because it was out of reach, busy or failing.
func Unanswered(err error) bool { return problem.CauseOf(err) == problem.AWSUnavailable }

// askAWS is once.get for an observation that depends on AWS.
func askAWS[T any](p *Probe, seen *once[T], observe func() (T, error)) (T, error) {
	return seen.get(func() (T, error) {
		value, err := observe()
		p.silent = p.silent || Unanswered(err)
		return value, err
	})
}

// AWSWasSilent reports whether AWS has left any question unanswered so far.
func (p *Probe) AWSWasSilent() bool { return p.silent }

// StalledByAWS explains a token program that had to be stopped. It asks for the program's credentials itself, and
// returns the error if AWS is silent then too. Otherwise it returns nil.
func (p *Probe) StalledByAWS() error {
	_, err := askAWS(p, &p.seen.stalled, func() (none struct{}, err error) {
		options := p.awsOptions(p.Program.SigningRegion())
		// A credential_process may be waiting for a person, and is not started a second time.
		if origin, err := awscreds.Find(options); err != nil || p.Opaque() || origin.Kind == awscreds.Process {
			return none, err
		}
		ctx, cancel := p.requestContext()
		defer cancel()
		_, err = awscreds.Retrieve(ctx, options)
		return none, err
	})
	if Unanswered(err) {
		return err
	}
	return nil
}
