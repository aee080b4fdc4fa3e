package sync_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// loggedIn returns a machine with no keys that is logged in to the roles.
func loggedIn(t *testing.T, aws *rig.AWS, roles ...string) *rig.World {
	w := newTeammate(t, aws)
	w.DropKeys()
	aws.SetSSORoles(roles...)
	_, err := aws.StoreSSOLogin(w.Home, "work", time.Hour)
	require.NoError(t, err)
	return w
}

func putCluster(aws *rig.AWS, name, account, region string) string {
	return aws.PutCluster(awstest.Cluster{Name: name, Account: account, Region: region, Endpoint: "https://" + name + ".example.com", CA: "Q0E="})
}

func TestMarkersSurvivePyYAMLAndThenKubectl(t *testing.T) {
	t.Parallel()
	const account = "012345678901"
	aws := rig.StartAWS(t)
	cluster := putCluster(aws, "orchid", account, "eu-west-1")
	w := loggedIn(t, aws, "arn:aws:iam::"+account+":role/Admin")
	w.Install("python")
	w.WriteFile(".aws/credentials", "["+account+"]\n"+aws.AddUser(awstest.User{Name: "zoe", Account: account}).INI())
	syncBoth := func(flags ...string) string {
		return w.Run("eksauth", syncArgs(flags...)...) + w.Run("eksauth", append([]string{"sync", "--profile", account, "--region", "eu-west-1"}, flags...)...)
	}
	saveAgain := func(context int) { // kubectl saves the file only if the current context changes.
		w.Run("python", "-c", `import yaml; c = yaml.safe_load(open(".kube/config")); yaml.safe_dump(c, open(".kube/config", "w"))`)
		w.Run("kubectl", "config", "use-context", contexts(w)[context])
		require.NotContains(t, read(t, w, ".kube/config"), "profile: "+account, "the control: kubectl has saved it as a number")
	}
	syncBoth()
	saveAgain(0)
	assert.Equal(t, 2, strings.Count(syncBoth("--prune"), "0 added, 0 changed, 0 removed, 0 skipped, 1 unchanged"))
	saveAgain(1)
	aws.DeleteCluster(cluster)
	syncBoth("--prune")
	assert.NotContains(t, read(t, w, ".kube/config"), "orchid")
}

func TestTheActiveProfilesCABundleReachesANewShell(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	rig.StartCluster(t, aws, "orchid")
	w := loggedIn(t, aws, awstest.RoleARN("Admin"))
	w.WriteFile(".aws/config", awstest.SSOSessionINI("work")+"[profile office]\nca_bundle = "+w.Getenv("AWS_CA_BUNDLE")+"\n")
	w.Unsetenv("AWS_CA_BUNDLE")
	require.Contains(t, w.Try("eksauth", syncArgs()...).Stderr, "certificate", "the control: AWS is out of reach without the bundle")

	w.Setenv("AWS_PROFILE=office")
	w.Run("eksauth", syncArgs("--write-profiles")...)
	w.Unsetenv("AWS_PROFILE")
	w.Run("eksauth", "cache", "clear")
	assert.Contains(t, w.Run("kubectl", "--context", contexts(w)[0], "auth", "whoami"), "assumed-role/Admin/")
	w.Run("eksauth", "update-kubeconfig", "--name", "orchid", "--profile", "Admin-"+awstest.Account)
}

func TestATerminalShowsEveryPhaseAndThePrompt(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	putCluster(aws, "orchid", awstest.Account, "eu-west-1")
	w := loggedIn(t, aws, awstest.RoleARN("Admin"))
	screen := w.OnTerminal(w.Command("eksauth", syncArgs("--write-profiles")...)).Wait()
	require.Zero(t, screen.ExitCode, screen)
	assert.Regexp(t, "(?s)Listing accounts.*Listing roles: 1 of 1.*Getting credentials: 1 of 1.*Listing clusters: 2 of 2.*"+
		"Looking up clusters: 1 of 1.*Writing the kubeconfig.*Writing profiles.*\nnext: [^\n]*\n$", screen.Stdout)

	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("guarded"), MFACode: "123456"})
	w.WriteFile(".aws/config", "[profile keys]\n"+aws.Developer.INI()+
		"[profile guarded]\nsource_profile = keys\nmfa_serial = arn:aws:iam::111122223333:mfa/developer\nrole_arn = "+role+"\n")
	terminal := w.OnTerminal(w.Command("eksauth", "sync", "--profile", "*", "--region", "eu-west-1"))
	terminal.WaitFor(`(profile "guarded"): `)
	terminal.Type("123456")
	screen = terminal.Wait()
	require.Zero(t, screen.ExitCode, screen)
	assert.Contains(t, screen.Stdout, `(profile "guarded"): 123456`, "no progress comes between the question and the answer")
	assert.Contains(t, screen.Stdout, "2 added")
}

// This test waits out the real deadline, idle, for about 45 seconds.
func TestSyncGivesUpOnARegionAndAnAccountAndWritesTheRest(t *testing.T) {
	t.Parallel()
	const silentAccount = "100000000000"
	aws := rig.StartAWS(t)
	aws.SetPageSize(100)
	var roles []string
	for i := range 19 {
		account := fmt.Sprint(100000000000 + i)
		roles = append(roles, "arn:aws:iam::"+account+":role/Admin")
		putCluster(aws, "orchid", account, "eu-west-1")
	}
	for i := range 64 {
		putCluster(aws, fmt.Sprint("cluster-", i), silentAccount, "eu-west-1")
	}
	aws.InjectFunc(func(call awstest.Call) awstest.Fault {
		if call.Region == "us-east-2" || call.Action == "DescribeCluster" && strings.Contains(call.Caller, silentAccount) {
			return awstest.Hang
		}
		return 0
	})
	w := loggedIn(t, aws, roles...)
	output := w.Try("eksauth", syncArgs()...)
	assert.Equal(t, 1, output.ExitCode)
	assert.Len(t, contexts(w), 18)
	assert.Contains(t, output.Stderr, "gave up on EKS in us-east-2")
	assert.Contains(t, output.Stderr, "gave up on account "+silentAccount+" at EKS in eu-west-1")
	assert.Equal(t, 2, strings.Count(output.Stderr, "eksauth: "), output.Stderr)
}

func TestThePageOfTheManual(t *testing.T) {
	t.Parallel()
	aws := rig.StartAWS(t)
	putCluster(aws, "orchid", "111122223333", "eu-west-1")
	lily := putCluster(aws, "lily", "444455556666", "us-east-2")
	aws.SetAccountName("111122223333", "shop")
	w := loggedIn(t, aws, awstest.RoleARN("Admin"), awstest.RoleARN("Billing"), "arn:aws:iam::444455556666:role/Admin")
	page := rig.ReadPage(t, "docs/reference/sync.md")
	require.Equal(t, awstest.SSOSessionINI("work"), page.Blocks("ini")[0].Code)
	for _, heading := range []string{"The first run", "Choosing what", "Profiles for"} {
		page.Section(heading).Run(w)
	}
	assert.Contains(t, read(t, w, ".aws/config"), page.Section("Profiles for").Blocks("ini")[0].Code)

	markers := rig.ReadPage(t, "docs/contributing/markers.md").Section("Markers from sync")
	assert.Contains(t, read(t, w, ".kube/config"), markers.Blocks("yaml")[0].Code)

	putCluster(aws, "rose", "111122223333", "eu-west-1")
	page.Section("Running it again").Run(w)
	aws.DeleteCluster(lily)
	for _, heading := range []string{"Removing contexts", "Naming contexts", "Searching with profiles"} {
		page.Section(heading).Run(w)
	}
}
