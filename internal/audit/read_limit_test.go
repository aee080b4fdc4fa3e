//go:build !race

// The decoder copies its buffer onto itself at each read. That is free, but under the race detector it takes minutes.

package audit

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// endless repeats a text for ever.
type endless struct{ text, rest string }

func (e *endless) Read(p []byte) (int, error) {
	if e.rest == "" {
		e.rest = e.text
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}

func TestOnlyOneItemHasALimit(t *testing.T) {
	filler := strings.Repeat("x", 1<<20)
	_, err := Run(io.MultiReader(strings.NewReader(`{"steps": [{"op": "`), &endless{text: filler}), now)
	assert.ErrorContains(t, err, "limit of 64 MiB")

	item := `{"other": "` + filler + `"},`
	many := io.LimitReader(&endless{text: item}, int64(len(item))*(maxItemBytes>>20+1))
	_, err = Run(io.MultiReader(strings.NewReader(`{"steps": [`), many, strings.NewReader(`{}]}`)), now)
	assert.NoError(t, err)
}
