//go:build unix

package privatefile

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAChangeOfGroupLetsNobodyNewIn(t *testing.T) {
	for mode, want := range map[os.FileMode]os.FileMode{0o600: 0o600, 0o640: 0o600, 0o664: 0o644, 0o604: 0o600, 0o644: 0o644} {
		assert.Equal(t, want, modeForAnyGroup(mode))
	}
}
