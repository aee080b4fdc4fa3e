package awscreds_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

func chain(roles ...identity.AssumeRole) awscreds.Options {
	return awscreds.Options{Identity: identity.Identity{AssumeRoles: roles}}
}

func TestAChainIsAssumedInTurnAndCached(t *testing.T) {
	w := newWorld(t)
	w.env(w.alice.Env()...)
	hub := w.AddRole(awstest.Role{ARN: awstest.RoleARN("hub"), Trusts: []string{w.alice.ARN}})
	w.AddRole(awstest.Role{ARN: ci, Trusts: []string{hub}, ExternalID: "ext-1"})
	w.AddRole(awstest.Role{ARN: deployer, Trusts: []string{ci}})
	roles := []identity.AssumeRole{{RoleARN: hub}, {RoleARN: ci, ExternalID: "ext-1"}, {RoleARN: deployer, SessionName: "release"}}

	for range 2 {
		assert.Equal(t, session("deployer", "release"), w.signer(chain(roles...)))
		assert.Equal(t, 3, w.Count("AssumeRole"))
	}
	assert.Contains(t, w.failure(chain(roles[0], roles[2])), session("hub", "EKSGetTokenAuth"), "the error names who was refused")

	w.env(w.AddSession(hub, "job", time.Hour).Env()...)
	assert.Equal(t, session("deployer", "release"), w.signer(chain(roles...)), "a job that already is the first role")
	roles[0].Policy = "{}"
	assert.Contains(t, w.failure(chain(roles...)), "already is that role", "the policy would be lost")
}

func TestEveryFieldOfAChainsRoleReachesSTSAndTheCacheKey(t *testing.T) {
	const policy, readOnly = `{"Version":"2012-10-17"}`, "arn:aws:iam::aws:policy/ReadOnlyAccess"
	w := newWorld(t)
	w.env(w.alice.Env()...)
	r := identity.AssumeRole{
		RoleARN: deployer, ExternalID: "ext-1", SessionName: "release", SourceIdentity: "alice", Duration: "30m", Tags: map[string]string{"team": "a"},
	}
	for _, add := range []func(){
		func() {}, func() { r.Policy = policy }, func() { r.PolicyARNs = []string{readOnly} }, func() { r.TransitiveTagKeys = []string{"team"} },
	} {
		add()
		w.ResetCalls()
		w.signer(chain(r))
		assert.Equal(t, 1, w.Count("AssumeRole"))
	}
	assert.Equal(t, url.Values{
		"Action": {"AssumeRole"}, "Version": {"2011-06-15"}, "RoleArn": {deployer}, "ExternalId": {"ext-1"},
		"RoleSessionName": {"release"}, "SourceIdentity": {"alice"}, "DurationSeconds": {"1800"},
		"Tags.member.1.Key": {"team"}, "Tags.member.1.Value": {"a"},
		"Policy": {policy}, "PolicyArns.member.1.arn": {readOnly}, "TransitiveTagKeys.member.1": {"team"},
	}, w.Calls("AssumeRole")[0].Params)
}
