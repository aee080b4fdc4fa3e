package token

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichHostsArePublic(t *testing.T) {
	for pair, want := range map[string]bool{
		"eu-west-1 sts.eu-west-1.amazonaws.com":            true,
		"eu-west-1 sts.eu-west-1.api.aws":                  true,
		"us-east-1 sts-fips.us-east-1.amazonaws.com":       true,
		"us-east-1 sts.amazonaws.com":                      true,
		"cn-north-1 sts.cn-north-1.amazonaws.com.cn":       true,
		"eu-isoe-west-1 sts.eu-isoe-west-1.cloud.adc-e.uk": true,
		"eu-isoe-west-1 sts.eu-isoe-west-1.cloud.adc-p.uk": false,
		"eu-west-1 sts.eu-west-1.example.test":             false,
		"a.s3 sts.a.s3.amazonaws.com":                      false,
	} {
		region, host, _ := strings.Cut(pair, " ")
		assert.Equal(t, want, IsPublicHost(t.Context(), host, region), pair)
	}
}
