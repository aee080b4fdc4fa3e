package awstime

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// e2e/signer puts these spellings to the AWS CLI too.
func TestSpellings(t *testing.T) {
	for _, text := range []string{
		"2031-01-02T03:04:00Z", "2031-01-02t03:04:00z", "2031-01-02T03:04:00UTC", "2031-01-02T03:04:00.000+0000", "2031-01-02 05:04:00+02:00",
		"2031-01-02T04:04+01", "20310102T030400Z", "Thu, 02 Jan 2031 03:04:00 GMT", "Thu Jan  2 03:04:00 UTC 2031",
	} {
		parsed, err := Parse(text)
		require.NoError(t, err, text)
		assert.Equal(t, time.Date(2031, 1, 2, 3, 4, 0, 0, time.UTC), parsed.UTC(), text)
	}
	for _, text := range []string{"", "soon", "2031-01-02T03:04:00", "2031-01-02T03:04:00 CST", "2031-01-02 03:04:00 +0000 UTC", "1925089440"} {
		_, err := Parse(text)
		assert.Error(t, err, text)
	}
}
