package main

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// organisation is a machine that is logged in to accounts with 2 roles each, and 2 clusters in each of 2 regions.
type organisation struct {
	*rig.World
	profiles []string
}

func newOrganisation(b *bench, accounts int) organisation {
	aws := rig.StartAWS(b)
	aws.SetPageSize(100)
	aws.SetLatency(20 * time.Millisecond)
	o := organisation{World: rig.NewWorld(b, aws, "eksauth", "aws")}
	o.DropKeys()
	ca, config := rig.NewAuthority(b).PEM+rig.NewAuthority(b).PEM, awstest.SSOSessionINI("work")
	var roles []string
	for i := range accounts {
		account := fmt.Sprint(100000000000 + i)
		for _, role := range []string{"Admin", "ReadOnly"} {
			roles, o.profiles = append(roles, "arn:aws:iam::"+account+":role/"+role), append(o.profiles, account+"."+role)
			config += fmt.Sprintf("[profile %s.%s]\nsso_session = work\nsso_account_id = %[1]s\nsso_role_name = %[2]s\n", account, role)
		}
		for _, region := range []string{"eu-west-1", "us-east-2"} {
			for _, name := range []string{"lily", "orchid"} {
				aws.PutCluster(awstest.Cluster{Name: name, Account: account, Region: region, CA: ca, Endpoint: "https://" + name + account + ".gr7." + region + ".eks.amazonaws.com"})
			}
		}
	}
	aws.SetSSORoles(roles...)
	o.WriteFile(".aws/config", config)
	_, err := aws.StoreSSOLogin(o.Home, "work", time.Hour)
	b.must(err)
	return o
}

// fresh has each run start with no kubeconfig and no cached role.
func (o organisation) fresh(b *bench, name, program string, args ...string) *entrant {
	return &entrant{name: name, command: func() *exec.Cmd {
		for _, folder := range []string{".kube", ".cache", "Library/Caches", ".aws/cli"} {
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

// benchSync times a first sync, with 20 ms added to each call to AWS.
func benchSync(b *bench) {
	syncer := func(o organisation) *entrant {
		contexts := 4 * len(o.profiles)
		e := o.fresh(b, fmt.Sprintf("eksauth sync, %d accounts (%d contexts)", len(o.profiles)/2, contexts),
			"eksauth", "sync", "--sso-session", "work", "--region", "eu-west-1", "--region", "us-east-2")
		e.check = func(rig.Output) error {
			if written := len(o.servers(b)); written != contexts {
				return fmt.Errorf("it wrote %d contexts", written)
			}
			return nil
		}
		return e
	}
	ten := newOrganisation(b, 10)
	small, large := syncer(ten), syncer(newOrganisation(b, 100))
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
