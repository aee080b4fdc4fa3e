package login_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestLogoutEndsAllThatCameOfTheLoginAndNoMore(t *testing.T) {
	m := newMachine(t)
	m.WriteFile(".aws/config", m.read(filepath.Join(m.Home, ".aws", "config"))+
		"[profile helper]\ncredential_process = aws configure export-credentials --profile dev\n")
	m.login("eksauth", "--sso-session", "work")
	m.login("eksauth", "--profile", "old")
	throughHelper := func() rig.Output {
		return m.Try("eksauth", "eks", "get-token", "--cluster-name", "orchid", "--region", awstest.Region,
			"--profile", "helper", "--cache", "--role-arn", awstest.RoleARN("admin"))
	}
	require.Zero(t, throughHelper().ExitCode)
	for _, program := range programs {
		m.signer(program, "admin")
		m.signer(program, "old")
	}

	out := m.Try("eksauth", "logout", "--sso-session", "work")
	assert.Contains(t, out.Stderr, "`eksauth logout --profile old`")
	for _, cache := range []string{".cache/eksauth/credentials", ".aws/cli/cache"} {
		sessions, _ := filepath.Glob(filepath.Join(m.Home, cache, "*.json"))
		assert.Len(t, sessions, 1, cache)
	}
	assert.Equal(t, 1, throughHelper().ExitCode)
	m.AWS.ResetCalls()
	for _, program := range programs {
		assert.NotZero(t, m.getToken(program, "admin").ExitCode, program)
		assert.Equal(t, ssoDeployer, m.signer(program, "old"))
	}
	assert.Zero(t, m.AWS.Count("GetRoleCredentials"), "the other login's sessions are still cached")
}

func TestLogoutLeavesAnotherPortalsLoginOfTheSameName(t *testing.T) {
	m := newMachine(t)
	m.login("eksauth")
	for _, program := range programs {
		m.signer(program, "dev")
	}
	client := m.WriteFile("client", strings.Replace(awstest.SSOSessionINI("work"), "example", "client", 1))
	m.AWS.ResetCalls()
	m.Setenv("AWS_CONFIG_FILE=" + client)
	out := m.Try("eksauth", "logout")
	assert.Zero(t, out.ExitCode)
	assert.Contains(t, out.Stderr, `You were not logged in to "work"`)
	assert.Contains(t, out.Stderr, awstest.StartURL)

	m.Unsetenv("AWS_CONFIG_FILE")
	for _, program := range programs {
		assert.Equal(t, ssoDeployer, m.signer(program, "dev"))
	}
	assert.Zero(t, m.AWS.Count("Logout")+m.AWS.Count("GetRoleCredentials"), "AWS ended nothing, and the sessions are still cached")
}
