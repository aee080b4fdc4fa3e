package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// benchKubectl times a whole kubectl call. With a static token kubectl starts no program, so that is the limit.
func benchKubectl(b *bench) {
	aws := rig.StartAWS(b)
	cluster := rig.StartCluster(b, aws, "orchid")
	w := tokenWorld(b, aws, "kubectl")
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	ssoRole, helperRole := addSSOAndHelper(b, w)
	chainFlags, lastRole := addChain(aws)

	var entrants []*entrant
	writeKubeconfig := func(number int, user any) string {
		entry, err := json.Marshal(user)
		b.must(err)
		return w.WriteFile(fmt.Sprint("kubeconfig-", number), fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %q}}]
contexts: [{name: c, context: {cluster: c, user: c}}]
users: [{name: c, user: %s}]
`, cluster.Endpoint, cluster.CA.Base64(), entry))
	}
	enter := func(name, caller string, every int, user any) *entrant {
		path := writeKubeconfig(len(entrants), user)
		cluster.Allow(caller, caller, "system:masters")
		e := &entrant{
			name: "kubectl get namespaces, " + name, every: every,
			command: func() *exec.Cmd { return w.Command("kubectl", "--kubeconfig", path, "get", "namespaces") },
			check: func(rig.Output) error {
				if who := w.Run("kubectl", "--kubeconfig", path, "auth", "whoami", "-o", "jsonpath={.status.userInfo.username}"); who != caller {
					return fmt.Errorf("signed in as %s, not %s", who, caller)
				}
				return nil
			},
		}
		entrants = append(entrants, e)
		return e
	}
	running := func(words []string, flags ...string) any {
		return map[string]any{"exec": map[string]any{
			"apiVersion": "client.authentication.k8s.io/v1beta1", "command": words[0], "args": slices.Concat(words[1:], flags),
		}}
	}

	// This is the spelling that update-kubeconfig and sync write.
	ours := []string{"eksauth", "eks", "get-token", "--cluster-name", "orchid", "--region", awstest.Region}
	user := aws.Developer.ARN
	// The static token is an EKS token too, so that the API server checks it in the same way.
	staticUser := func() any {
		return map[string]string{"token": strings.TrimSpace(w.Run(ours[0], append(ours[1:], "--token-only")...))}
	}
	static := enter("a static token", user, 1, staticUser())
	withStaticToken, signedAt := static.command, time.Now()
	static.command = func() *exec.Cmd {
		if time.Since(signedAt) > 10*time.Minute { // On a slow machine, the race outlasts a token.
			writeKubeconfig(0, staticUser())
			signedAt = time.Now()
		}
		return withStaticToken()
	}
	judged := []*entrant{
		enter("eksauth with keys", user, 1, running(ours)),
		enter("eksauth with a cached role", role, 1, running(ours, "--role-arn", role)),
		enter("eksauth with a cached chain of three roles", lastRole, 1, running(ours, chainFlags...)),
		enter("eksauth with SSO", ssoRole, 1, running(ours, "--profile", "sso")),
		enter("eksauth with a 300 ms helper and --cache", helperRole, 1, running(ours, "--profile", "helper", "--cache")),
	}
	enter("eksauth with that helper and no --cache", helperRole, slowEvery, running(ours, "--profile", "helper"))
	_, authenticator, awsCLI, viaPulumi := tokenPrograms()
	for _, p := range []tokenProgram{authenticator, viaPulumi, awsCLI} {
		enter(p.name+" with keys", user, p.every(), running(p.words))
	}
	b.race(450, entrants...)

	for _, e := range entrants[1:] {
		what := strings.TrimPrefix(e.name, "kubectl get namespaces, ") + ", over a static token"
		if slices.Contains(judged, e) {
			b.atMost(what, e.median()/static.median(), 1.10)
		} else {
			fmt.Printf("- for comparison, %s: %.3g\n", what, e.median()/static.median())
		}
	}
}

// addChain makes three roles, each of which trusts only the one before, and returns the flags that assume them.
func addChain(aws *rig.AWS) (flags []string, lastRole string) {
	lastRole = aws.Developer.ARN
	for _, name := range []string{"hub", "spoke", "cluster-admin"} {
		lastRole = aws.AddRole(awstest.Role{ARN: awstest.RoleARN(name), Trusts: []string{lastRole}})
		flags = append(flags, "--assume-role", lastRole)
	}
	return flags, lastRole
}

// addSSOAndHelper writes the profile sso, with a login, and the profile helper, whose credential_process takes 300 ms.
func addSSOAndHelper(b *bench, w *rig.World) (ssoRole, helperRole string) {
	ssoRole = w.AWS.AddRole(awstest.Role{ARN: awstest.RoleARN("Admin")})
	w.AWS.SetSSORoles(ssoRole)

	helperRole = w.AWS.AddRole(awstest.Role{ARN: awstest.RoleARN("vault")})
	keys := w.AWS.AddSession(helperRole, "me", time.Hour)
	helper := w.WriteFile("helper", fmt.Sprintf(`#!/bin/sh
/bin/sleep 0.3
echo '{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "SessionToken": %q, "Expiration": %q}'
`, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken, time.Now().Add(time.Hour).Format(time.RFC3339)))
	b.must(os.Chmod(helper, 0o700))

	w.WriteFile(".aws/config", awstest.SSOSessionINI("work")+fmt.Sprintf(`
[profile sso]
sso_session = work
sso_account_id = %s
sso_role_name = Admin
[profile helper]
credential_process = %s
`, awstest.Account, helper))
	if login := w.Login("eksauth", "login", "--profile", "sso", "--no-browser"); login.ExitCode != 0 {
		b.Fatalf("login failed:\n%s", login)
	}
	return ssoRole, helperRole
}
