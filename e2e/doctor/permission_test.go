package doctor_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/signin"
)

// The real API server says what each identity may do. The wait must hold up just those that may do nothing of their own.
func TestAWaitHoldsUpOnlyAnIdentityWithNoPermission(t *testing.T) {
	admin := newPatient(t)
	admin.Install("kubectl")
	orchid.Allow(admin.keys.ARN, "admin", "system:masters")
	admin.settle()
	kubectl := func(command string) { admin.Run("kubectl", strings.Fields(command)...) }
	kubectl("create namespace shop")
	kubectl("create clusterrole certificates --verb=create --resource=certificatesigningrequests")
	kubectl("create clusterrole pod-reader --verb=get --resource=pods")
	kubectl("create clusterrole namespace-lister --verb=list --resource=namespaces")

	p := newPatient(t)
	p.record.AccessEntries = nil
	aws.PutCluster(p.record)
	aws.Isolate(t)
	awstest.Setenv(t, p.Environ()...)
	// waits reports whether the user is held up. If so, the binding is made, and has to end the wait.
	waits := func(binding, user string, groups ...string) (waited bool) {
		orchid.Allow(p.keys.ARN, user, groups...)
		awstest.Setenv(t, p.newKeys().Env()...) // The server remembers whose a token is, and one key signs alike within a second.
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		warning, err := signin.WaitUntilReady(ctx, p.config, nil, func(status string) {
			assert.Contains(t, status, "waiting for permissions")
			if binding == "" {
				cancel()
			} else if !waited {
				kubectl("create " + binding)
			}
			waited = true
		})
		require.NoError(t, err, user)
		assert.Empty(t, warning, user)
		return waited
	}

	for _, tc := range []struct{ user, group, binding string }{
		{"everywhere", "ops", "clusterrolebinding a --clusterrole=cluster-admin --user=everywhere"},
		{"one-odd-kind", "ops", "clusterrolebinding b --clusterrole=certificates --user=one-odd-kind"},
		{"in-default", "ops", "rolebinding c --clusterrole=pod-reader --user=in-default"},
		{"in-its-groups", "shop", "rolebinding d --namespace=shop --clusterrole=pod-reader --group=shop"},
	} {
		assert.True(t, waits(tc.binding, tc.user, tc.group), tc.user)
		assert.False(t, waits("", tc.user, tc.group), tc.user)
	}

	// What everyone may read is nobody's permission, but a list of the namespaces shows where to look.
	kubectl("create clusterrolebinding everyone --clusterrole=namespace-lister --group=system:authenticated")
	defer kubectl("delete clusterrolebinding everyone")
	assert.True(t, waits("rolebinding e --namespace=shop --clusterrole=pod-reader --user=elsewhere", "elsewhere"))
}
