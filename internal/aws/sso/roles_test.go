package sso_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/sso"
)

func TestRoles(t *testing.T) {
	w := newWorld(t)
	w.store(time.Hour, nil)
	var arns []string
	var all []sso.Role
	for i := range 25 {
		account := fmt.Sprintf("%012d", i)
		w.SetAccountName(account, fmt.Sprint("team ", i))
		for _, name := range []string{"admin", "billing", "reader"} {
			arns = append([]string{"arn:aws:iam::" + account + ":role/" + name}, arns...)
			all = append(all, sso.Role{Account: account, AccountName: fmt.Sprint("team ", i), Name: name})
		}
	}
	w.SetSSORoles(arns...)
	roles, failures := w.portal.Roles(t.Context(), nil)
	assert.Empty(t, failures)
	assert.Equal(t, all, roles)

	roles, failures = w.portal.Roles(t.Context(), []string{"000000000001", "999999999999", "000000000000", "000000000001"})
	assert.Equal(t, all[:6], roles)
	require.Len(t, failures, 1)
	assert.ErrorContains(t, failures[0], `has no account "999999999999"`)

	w.Inject("ListAccountRoles", awstest.ServerError, 1)
	roles, failures = w.portal.Roles(t.Context(), nil)
	assert.Len(t, roles, len(all)-3)
	require.Len(t, failures, 1)
	w.assertNotEnded(failures[0])

	w.EndSSOLogins()
	roles, failures = w.portal.Roles(t.Context(), nil)
	assert.Empty(t, roles)
	require.Len(t, failures, 1)
	w.assertEnded(failures[0])
}
