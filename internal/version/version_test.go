package version

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyATagIsARelease(t *testing.T) {
	for version, want := range map[string]bool{
		"v1.2.3": true, "v1.2.3-rc.1": true, "": false, "(devel)": false, "v1.2.3+dirty": false,
		"v0.0.0-20300131120000-0123456789ab": false, "v1.2.4-0.20300131120000-0123456789ab": false,
	} {
		assert.Equal(t, want, isRelease(version), version)
	}
}
