// Command upgrade records what the current build stores, as testdata/VERSION. Its tests then hold
// every later build to each recording.
//
//	go run ./upgrade
package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

func main() {
	scope := new(rig.Scope)
	defer scope.Close()
	folder := rig.Root("e2e", "upgrade", "testdata", version.String())
	if _, err := os.Stat(folder); err == nil {
		scope.Fatalf("version %s is already recorded, and a recording is never changed", version.String())
	}

	aws := rig.StartAWS(scope)
	cluster := rig.StartCluster(scope, aws, "orchid")
	world := newWorld(scope, aws, cluster.CA.Base64())
	program := read(scope, rig.Root("e2e", "upgrade", "Pulumi.yaml"))
	stack := world.YAMLStack(program)
	stack.SetConfig("certificateAuthorityData="+cluster.CA.Base64(), "tunnel="+cluster.Endpoint)
	stack.Up()
	synced := filepath.Join(world.Home, "synced")
	syncBothWays(world, synced)
	request := rememberedRequest(scope, world)

	must(scope, os.MkdirAll(folder, 0o755))
	for name, content := range map[string]string{
		"Pulumi.yaml":       program,
		"Pulumi.dev.yaml":   read(scope, filepath.Join(stack.Dir, "Pulumi.dev.yaml")),
		"state.json":        withoutLocalPaths(scope, stack.Export()),
		"kubeconfig":        read(scope, filepath.Join(world.Home, "kubeconfig")),
		"synced-kubeconfig": read(scope, synced),
		"sync-request.json": request,
		"schema.json":       read(scope, rig.Root("schema.json")),
	} {
		must(scope, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o644))
	}
	fmt.Println("recorded", folder)
}

// newWorld makes the machine and the AWS account that the program expects.
func newWorld(tb rig.TB, aws *rig.AWS, authority string) *rig.World {
	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", CA: authority})
	aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	aws.AddRole(awstest.Role{ARN: awstest.RoleARN("hub")})
	world := rig.NewWorld(tb, aws, "eksauth", "aws", "aws-iam-authenticator")
	world.WriteFile(".aws/credentials", "[ops]\n"+aws.Developer.INI())
	world.WriteFile(".aws/config", awstest.SSOSessionINI("work"))
	aws.SetSSORoles(awstest.RoleARN("Admin"))
	_, err := aws.StoreSSOLogin(world.Home, "work", time.Hour)
	must(tb, err)
	return world
}

// syncBothWays runs sync for a profile and for an SSO session, whose markers differ, and returns what it printed.
func syncBothWays(world *rig.World, path string, flags ...string) string {
	flags = append([]string{"--region", awstest.Region, "--kubeconfig", path}, flags...)
	return world.Run("eksauth", append([]string{"sync", "--profile", "ops"}, flags...)...) +
		world.Run("eksauth", append([]string{"sync", "--sso-session", "work"}, flags...)...)
}

// rememberedRequest runs sync with each flag that it remembers for an SSO session, and returns the file that it keeps.
func rememberedRequest(tb rig.TB, world *rig.World) string {
	path := filepath.Join(world.Home, "remembered")
	world.Run("eksauth", "sync", "--kubeconfig", path, "--sso-session", "work", "--region", awstest.Region,
		"--account", awstest.Account, "--sso-role", "Admin", "--exclude-account", "444455556666", "--exclude-role", "Billing",
		"--context-name", "{role}@{name}", "--command", "/opt/eksauth/eksauth", "--auto-login", "--cache")
	return strings.ReplaceAll(read(tb, filepath.Join(world.Home, requestFile(path))), world.Home, "/home/you")
}

// requestFile is where, under the home folder, sync keeps the last request for a kubeconfig.
func requestFile(kubeconfigPath string) string {
	digest := sha256.Sum256([]byte(kubeconfigPath))
	return fmt.Sprintf(".config/eksauth/sync/%x.json", digest[:8])
}

// withoutLocalPaths drops the parts of a state that name folders of the recording machine.
func withoutLocalPaths(tb rig.TB, export string) string {
	var state struct {
		Version    int            `json:"version"`
		Deployment map[string]any `json:"deployment"`
	}
	must(tb, json.Unmarshal([]byte(export), &state))
	delete(state.Deployment["manifest"].(map[string]any), "plugins")
	for _, resource := range state.Deployment["resources"].([]any) {
		delete(resource.(map[string]any), "sourcePosition")
		delete(resource.(map[string]any), "stackTrace")
	}
	text, err := json.MarshalIndent(state, "", "  ")
	must(tb, err)
	return string(text) + "\n"
}

func read(tb rig.TB, path string) string {
	content, err := os.ReadFile(path)
	must(tb, err)
	return string(content)
}

func must(tb rig.TB, err error) {
	if err != nil {
		tb.Fatalf("%v", err)
	}
}
