package apiserver_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
)

func TestSpansAreWorkedOutForAnyRelease(t *testing.T) {
	for version, want := range map[string][]string{
		"1.34":                {"1.33", "1.34", "1.35"},
		"v1.29.3-eks-113cf36": {"1.28", "1.29", "1.30"},
		"1.99+":               {"1.98", "1.99", "1.100"},
		"2.0":                 {"2.0", "2.1"},
	} {
		release, err := apiserver.ParseRelease(version)
		require.NoError(t, err)
		assert.Equal(t, want, apiserver.KubectlSpan(release).All())
	}
	assert.Equal(t, []string{"1.33", "1.34", "1.35", "1.36"}, apiserver.HelmSpan(apiserver.Release{Major: 1, Minor: 36}).All())

	for _, version := range []string{"", "1", "1.", "one.two", "1.-3", "1.99999999999999999999"} {
		_, err := apiserver.ParseRelease(version)
		assert.Error(t, err, version)
	}
}
