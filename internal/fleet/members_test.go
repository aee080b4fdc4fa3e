package fleet

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/stretchr/testify/assert"
)

func TestOnlyAStarIsSpecialInAPattern(t *testing.T) {
	for row, want := range map[string]bool{
		"ops ops": true, "ops ops2": false, "* Prod/Admin": true, "team-* team-": true, "team-* a-team-b": false,
		"*/Admin Prod/Admin": true, "a*a a": false, "a*b*c acb": false, "a*b*c a-b-b-c": true, "[a] a": false, "[a]? [a]?": true,
	} {
		pattern, name, _ := strings.Cut(row, " ")
		assert.Equal(t, want, matches(pattern, name), row)
	}
}

func TestRoleName(t *testing.T) {
	for resource, want := range map[string]string{
		"assumed-role/deployer/job": "deployer", "assumed-role/AWSReservedSSO_Read_Only_0a1b2c/zoe": "Read_Only", "user/team/zoe": "zoe", "root": "root",
	} {
		assert.Equal(t, want, roleName(arn.ARN{Resource: resource}))
	}
}
