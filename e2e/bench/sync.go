package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// awsLoop writes sync's contexts with the AWS CLI. It is given its profiles, so it is spared listing accounts and roles.
const awsLoop = `set -e
for profile in "$@"; do
  for region in eu-west-1 us-east-2; do
    for name in $(aws eks list-clusters --profile "$profile" --region "$region" --query clusters --output text); do
      context="$name.$region.$profile"
      aws eks update-kubeconfig --profile "$profile" --region "$region" --name "$name" --alias "$context" --user-alias "$context"
    done
  done
done`

// organisation is a machine that is logged in to accounts with 2 roles each. It has a profile for each role.
type organisation struct {
	*rig.World
	profiles []string
	// contexts is how many sync is to write.
	contexts int
}

// newOrganisation puts clusters of the given names into each account, in each of the regions.
func newOrganisation(b *bench, accounts int, regions, clusters []string) organisation {
	aws := rig.StartAWS(b)
	aws.SetPageSize(100)
	aws.SetLatency(20 * time.Millisecond)
	o := organisation{World: rig.NewWorld(b, aws, "eksauth", "aws", "kubectl"), contexts: 2 * accounts * len(regions) * len(clusters)}
	o.DropKeys()
	ca := rig.NewAuthority(b).PEM + rig.NewAuthority(b).PEM
	var roles []string
	var config strings.Builder
	for i := range accounts {
		account := fmt.Sprint(100000000000 + i)
		for _, role := range []string{"Admin", "ReadOnly"} {
			roles, o.profiles = append(roles, "arn:aws:iam::"+account+":role/"+role), append(o.profiles, account+"."+role)
			fmt.Fprintf(&config, "[profile %s.%s]\nsso_session = work\nsso_account_id = %[1]s\nsso_role_name = %[2]s\n", account, role)
		}
		for _, region := range regions {
			for _, name := range clusters {
				aws.PutCluster(awstest.Cluster{Name: name, Account: account, Region: region, CA: ca, Endpoint: "https://" + name + account + ".gr7." + region + ".eks.amazonaws.com"})
			}
		}
	}
	aws.SetSSORoles(roles...)
	o.WriteFile(".aws/config", awstest.SSOSessionINI("work")+config.String())
	_, err := aws.StoreSSOLogin(o.Home, "work", time.Hour)
	b.must(err)
	return o
}

// newWideOrganisation has one cluster in each account.
func newWideOrganisation(b *bench, accounts int) organisation {
	return newOrganisation(b, accounts, []string{"eu-west-1"}, []string{"orchid"})
}

// fresh has each run start with no kubeconfig, no last request and no cached role.
func (o organisation) fresh(b *bench, name, program string, args ...string) *entrant {
	return &entrant{name: name, command: func() *exec.Cmd {
		for _, folder := range []string{".kube", ".cache", ".config", "Library", ".aws/cli"} {
			b.must(os.RemoveAll(filepath.Join(o.Home, folder)))
		}
		return o.Command(program, args...)
	}}
}

// servers returns each context's server, as client-go reads the file.
func (o organisation) servers(b *bench) map[string]string {
	config, err := clientcmd.LoadFromFile(filepath.Join(o.Home, ".kube", "config"))
	b.must(err)
	servers := map[string]string{}
	for name, context := range config.Contexts {
		servers[name] = config.Clusters[context.Cluster].Server
	}
	return servers
}

// firstSync is a sync from nothing, which must write every context.
func (o organisation) firstSync(b *bench, flags ...string) *entrant {
	e := o.fresh(b, fmt.Sprintf("eksauth sync, %d accounts (%d contexts)", len(o.profiles)/2, o.contexts), "eksauth", append([]string{"sync"}, flags...)...)
	e.check = func(rig.Output) error {
		if written := len(o.servers(b)); written != o.contexts {
			return fmt.Errorf("it wrote %d contexts", written)
		}
		return nil
	}
	return e
}

func (b *bench) mustHaveSynced(e *entrant) { b.must(e.check(rig.Output{})) }

// benchSync measures sync with 20 ms added to each call to AWS.
func benchSync(b *bench) {
	for _, part := range []func(*bench){benchSyncAgainstALoop, benchThrottledSync, benchSyncOfManyAccounts, benchSyncOfManyProfiles} {
		part(b)
		b.Close()
	}
}

func benchSyncAgainstALoop(b *bench) {
	regions, clusters := []string{"eu-west-1", "us-east-2"}, []string{"lily", "orchid"}
	flags := []string{"--sso-session", "work", "--region", regions[0], "--region", regions[1]}
	ten := newOrganisation(b, 10, regions, clusters)
	small, large := ten.firstSync(b, flags...), newOrganisation(b, 100, regions, clusters).firstSync(b, flags...)
	b.race(7, small, large)

	ours := ten.servers(b)
	loop := ten.fresh(b, "the AWS CLI's loop", "/bin/sh", slices.Concat([]string{"-c", awsLoop, "sh"}, ten.profiles)...)
	loop.times = append(loop.times, b.timeRun(loop))
	if !maps.Equal(ours, ten.servers(b)) {
		b.Fatalf("the AWS CLI's loop wrote other contexts than sync")
	}
	fmt.Printf("A loop of the AWS CLI wrote the same %d contexts in %.0f ms, in one run.\n\n", len(ours), loop.median())
	b.atLeast("times faster than the AWS CLI's loop", loop.median()/small.median(), 100)
	b.atMost("growth in time, for 10 times the accounts", large.median()/small.median(), 10)
}

func benchThrottledSync(b *bench) {
	const perSecond = 20
	portal := []string{"ListAccounts", "ListAccountRoles", "GetRoleCredentials"}
	o := newWideOrganisation(b, 300)
	o.AWS.SetRate(perSecond, portal...)
	e := o.firstSync(b, "--region", "eu-west-1")
	seconds := b.timeRun(e).Seconds()
	b.mustHaveSynced(e)

	// The accounts come in pages of 100, and the first second's worth of calls may come at once.
	const needed = 3 + 300 + 600
	const least = float64(needed-perSecond) / perSecond
	made := 0
	for _, action := range portal {
		made += o.AWS.Count(action)
	}
	fmt.Printf("\nWith a portal that takes %d calls a second, sync wrote all %d contexts of 300 accounts in %.1f s. It needed %d calls, and made %d.\n\n",
		perSecond, o.contexts, seconds, needed, made)
	b.atMost("time, over the least that the rate allows", seconds/least, 1.25)
}

func benchSyncOfManyAccounts(b *bench) {
	cpuSeconds := func(e *entrant, runs int) float64 {
		var times []float64
		for range runs {
			command := e.command()
			b.run(e, command)
			times = append(times, (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds())
		}
		b.mustHaveSynced(e)
		return slices.Sorted(slices.Values(times))[runs/2]
	}
	o := newWideOrganisation(b, 3000)
	first := o.firstSync(b, "--region", "eu-west-1")
	small, large := cpuSeconds(newWideOrganisation(b, 300).firstSync(b, "--region", "eu-west-1"), 3), cpuSeconds(first, 1)
	fmt.Printf("\nWith a cold cache, sync took %.2f s of CPU for 300 accounts and %.2f s for 3,000.\n\n", small, large)
	b.atMost("growth in CPU time, for 10 times the accounts", large/small, 12)

	peak := func(program string, args ...string) float64 {
		return b.peakMB(&entrant{name: program, command: func() *exec.Cmd { return o.Command(program, args...) }})
	}
	writing := b.peakMB(first)
	b.mustHaveSynced(first)
	reading, rewriting := peak("kubectl", "config", "get-contexts"), peak("eksauth", "sync", "--auto-login")
	fmt.Printf("\nFor %d contexts, sync peaked at %.0f MB to write them and %.0f MB to change them all. kubectl took %.0f MB to read them.\n\n",
		o.contexts, writing, rewriting, reading)
	b.atMost("memory to write 6,000 contexts, over kubectl's to read them", writing/reading, 2)
	b.atMost("memory to change them all, over kubectl's to read them", rewriting/reading, 2)
}

func benchSyncOfManyProfiles(b *bench) {
	peak := func(profiles int) float64 {
		e := newWideOrganisation(b, profiles/2).firstSync(b, "--profile", "*", "--region", "eu-west-1")
		defer b.mustHaveSynced(e)
		return b.peakMB(e)
	}
	small, large := peak(300), peak(3000)
	fmt.Printf("\nsync peaked at %.0f MB for 300 profiles and %.0f MB for 3,000.\n\n", small, large)
	b.atMost("growth in memory, for 10 times the profiles", large/small, 10)
}
