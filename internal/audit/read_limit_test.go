//go:build !race

// The decoder copies its buffer onto itself at each read. That is free, but under the race detector it takes minutes.

package audit

import (
	"io"
	"runtime"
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
	_, err := Run(io.MultiReader(strings.NewReader(`{"steps": [{"op": "`), &endless{text: filler}), Policy{}, now)
	assert.ErrorContains(t, err, "limit of 64 MiB")

	item := `{"other": "` + filler + `"},`
	many := io.LimitReader(&endless{text: item}, int64(len(item))*(maxItemBytes>>20+1))
	_, err = Run(io.MultiReader(strings.NewReader(`{"steps": [`), many, strings.NewReader(`{}]}`)), Policy{}, now)
	assert.NoError(t, err)
}

func TestALargeInputTakesLittleMoreRoomThanItsText(t *testing.T) {
	const size = 8 << 20
	manyValues := "[" + strings.Repeat("{},", size/3) + "{}]"
	for _, resource := range []string{providers + "k8s", web, "urn:pulumi:dev::app::docker:index:Image::web"} {
		for _, input := range []string{"context", "kubeconfig", "metadata"} {
			state := fields{"urn": resource, "provider": providers + "k8s::1", "inputs": fields{input: "LARGE"}}
			preview := strings.Replace(encode(previewOf(stepOf("delete", state, nil))), `"LARGE"`, manyValues, 1)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := Run(strings.NewReader(preview), Policy{}, now)
			runtime.ReadMemStats(&after)
			assert.NoError(t, err)
			assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(10*size), "%s in %s", input, resource)
		}
	}
}
