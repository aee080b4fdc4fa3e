package awscreds

import (
	"context"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// inMemory keeps a source's credentials until they are about to end. It stands in for aws.CredentialsCache, which
// fetches with a context that is never cancelled, and so leaves a credential_process running after Ctrl-C.
type inMemory struct {
	source *source

	mu     sync.Mutex
	latest *fetching
}

// fetching is one request to the source. Its other fields are set once done is closed.
type fetching struct {
	done      chan struct{}
	creds     aws.Credentials
	err       error
	cancelled bool
}

// Retrieve lets callers that come together share one fetch. It runs under the context of the first, and if that one
// gives up, the next starts again.
func (m *inMemory) Retrieve(ctx context.Context) (aws.Credentials, error) {
	for {
		f, isNew := m.current()
		if isNew {
			defer close(f.done)
			f.cancelled = true // It stays so after a panic.
			f.creds, f.err = m.source.Retrieve(ctx)
			f.cancelled = f.err != nil && ctx.Err() != nil
			return f.creds, f.err
		}
		select {
		case <-ctx.Done():
			return aws.Credentials{}, ctx.Err()
		case <-f.done:
			if !f.cancelled {
				return f.creds, f.err
			}
		}
	}
}

// current returns the fetch that is under way or whose result still holds, or else a new one for the caller to make.
func (m *inMemory) current() (f *fetching, isNew bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if isNew = m.latest == nil || m.latest.isSpent(); isNew {
		m.latest = &fetching{done: make(chan struct{})}
	}
	return m.latest, isNew
}

func (f *fetching) isSpent() bool {
	select {
	case <-f.done:
		return f.err != nil || f.cancelled || f.creds.CanExpire && time.Until(f.creds.Expires) < ExpiryMargin
	default:
		return false
	}
}
