package sso_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestListingAccountsAndRoles(t *testing.T) {
	w := newWorld(t)
	w.store(time.Hour, nil)
	var arns []string
	want := map[string]string{}
	for i := range 5 {
		account := fmt.Sprintf("%012d", i)
		want[account] = fmt.Sprint("team ", i)
		w.SetAccountName(account, want[account])
		for _, name := range []string{"reader", "billing", "admin"} {
			arns = append(arns, "arn:aws:iam::"+account+":role/"+name)
		}
	}
	w.SetSSORoles(arns...)
	accounts, err := w.portal.Accounts(t.Context())
	require.NoError(t, err)
	assert.Equal(t, want, accounts)
	for account, want := range map[string][]string{"000000000001": {"admin", "billing", "reader"}, "999999999999": nil} {
		roles, err := w.portal.Roles(t.Context(), account)
		require.NoError(t, err)
		assert.Equal(t, want, roles)
		isAssigned, err := w.portal.IsAssigned(t.Context(), account, "admin")
		require.NoError(t, err)
		assert.Equal(t, want != nil, isAssigned)
	}

	for _, fault := range []awstest.Fault{awstest.ServerError, awstest.Empty, awstest.Foreign} {
		w.InjectFunc(func(awstest.Call) awstest.Fault { return fault })
		_, err = w.portal.Accounts(t.Context())
		w.assertNotEnded(err)
		_, err = w.portal.Roles(t.Context(), "000000000001")
		w.assertNotEnded(err)
		_, err = w.portal.IsAssigned(t.Context(), "999999999999", "admin")
		w.assertNotEnded(err)
	}

	w.ClearFaults()
	w.EndSSOLogins()
	_, err = w.portal.Accounts(t.Context())
	w.assertEnded(err)
}
