package ascii

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestPrintableEscapesOnlyWhatCannotBePrinted(t *testing.T) {
	assert.Equal(t, `a\x1b[2J\nb\u202e\u2028 платформа 'c' \`, Printable("a\x1b[2J\nb\u202e\u2028 платформа 'c' \\"))
}
