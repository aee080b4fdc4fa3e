package sync_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const shop, blog = "111122223333", "012345678901"

// wish is the test's own account of what a person has asked a file to hold.
type wish struct {
	account string
	regions []string
	// signers has the SSO roles, or else the one IAM user.
	signers   []string
	autoLogin bool
}

// seen is a context as client-go reads it, and who signs when its exec block runs in a fresh shell.
type seen struct {
	name, cluster, signer string
	exec                  *api.ExecConfig
}

// entry is a user in a file. Each context has one of its own, and its name never changes.
type entry struct{ file, user string }

// person works on a laptop with three kubeconfigs, while clusters come and go.
type person struct {
	*rig.World
	t          *testing.T
	random     *rand.Rand
	freshShell []string
	wishes     map[string]*wish
	clusters   map[string]awstest.Cluster
	// listed has the files in KUBECONFIG.
	listed []string
	// signsAsAnother marks the users that were edited so, and handNames has the names that were given by hand.
	signsAsAnother map[entry]bool
	handNames      map[entry]string
	// met counts what has happened, so that a run of seeds that met nothing fails.
	met map[string]int
}

func pick[T any](p *person, choices ...T) T { return choices[p.random.IntN(len(choices))] }

func newPerson(t *testing.T, seed uint64, met map[string]int) *person {
	aws := rig.StartAWS(t)
	var roles []string
	for _, account := range []string{shop, blog} {
		for _, role := range []string{"Admin", "Billing", "Viewer"} {
			roles = append(roles, "arn:aws:iam::"+account+":role/"+role)
		}
	}
	aws.AddRole(awstest.Role{ARN: awstest.RoleARN("readonly")})
	p := &person{
		World: loggedIn(t, aws, roles...), t: t, random: rand.New(rand.NewPCG(seed, 0)), met: met,
		clusters: map[string]awstest.Cluster{}, signsAsAnother: map[entry]bool{}, handNames: map[entry]string{},
	}
	p.freshShell = p.Environ()
	p.WriteFile(".aws/config", awstest.SSOSessionINI("work")+"[profile dev]\nregion = us-west-2\n"+aws.AddUser(awstest.User{Name: "home"}).INI())
	p.WriteFile("project.ini", "[profile dev]\nregion = eu-west-1\n"+aws.AddUser(awstest.User{Name: "project"}).INI())
	for _, account := range []string{shop, blog} {
		for _, region := range []string{"eu-west-1", "us-east-2", "us-west-2"} {
			p.makeCluster(account, region)
		}
	}
	regions := []string{"eu-west-1", "us-east-2"}
	p.wishes = map[string]*wish{
		"prod":    {account: shop, regions: regions, signers: []string{"Admin", "Viewer"}, autoLogin: true},
		"dev":     {account: blog, regions: regions, signers: []string{"Admin", "Billing"}},
		"project": {account: shop, regions: regions[:1], signers: []string{"project"}},
	}
	p.Run("eksauth", syncArgs("--kubeconfig", "prod", "--account", shop, "--exclude-role", "Billing", "--auto-login")...)
	p.Run("eksauth", syncArgs("--kubeconfig", "dev", "--exclude-account", shop, "--exclude-role", "Viewer", "--context-name", "{accountName}/{name}/{role}")...)
	p.Setenv("AWS_CONFIG_FILE=project.ini")
	p.Run("eksauth", "sync", "--kubeconfig", "project", "--profile", "dev")
	return p
}

func (p *person) makeCluster(account, region string) {
	name := fmt.Sprint("c", p.random.Uint32())
	cluster := awstest.Cluster{Name: name, Account: account, Region: region, Endpoint: "https://" + name + ".example.com", CA: "Q0E="}
	p.AWS.PutCluster(cluster)
	p.clusters[name] = cluster
}

func (p *person) load(file string) *api.Config {
	config, err := clientcmd.LoadFromFile(filepath.Join(p.Home, file))
	require.NoError(p.t, err)
	return config
}

// look runs the exec block of every context in every file.
func (p *person) look() map[entry]seen {
	all := map[entry]seen{}
	for file := range p.wishes {
		config := p.load(file)
		for name, context := range config.Contexts {
			exec := config.AuthInfos[context.AuthInfo].Exec
			command := p.Command(exec.Command, exec.Args...)
			command.Dir, command.Env = p.Bin, slices.Clone(p.freshShell)
			for _, variable := range exec.Env {
				command.Env = append(command.Env, variable.Name+"="+variable.Value)
			}
			var credential struct{ Status struct{ Token string } }
			output := rig.Capture(p.t, command)
			require.NoError(p.t, json.Unmarshal([]byte(output.Stdout), &credential), output)
			cluster, _, _ := strings.Cut(context.Cluster, ".")
			signer, err := p.AWS.WhoSigned(credential.Status.Token, cluster)
			require.NoError(p.t, err)
			all[entry{file, context.AuthInfo}] = seen{name, cluster, signer, exec}
		}
	}
	return all
}

// editAContext renames one, or changes the flags of its user.
func (p *person) editAContext() {
	file := pick(p, "prod", "dev", "project")
	config := p.load(file)
	if len(config.Contexts) == 0 {
		return
	}
	name := pick(p, slices.Sorted(maps.Keys(config.Contexts))...)
	at := entry{file, config.Contexts[name].AuthInfo}
	exec := config.AuthInfos[at.user].Exec
	switch role := slices.Index(exec.Args, "--sso-role") + 1; pick(p, "rename", "rename", "assume", "role", "flags") {
	case "rename":
		p.handNames[at] = fmt.Sprint("mine-", p.random.Uint32())
		p.Run("kubectl", "--kubeconfig", file, "config", "rename-context", name, p.handNames[at])
		return
	case "assume":
		if !p.signsAsAnother[at] {
			exec.Args, p.signsAsAnother[at] = append(exec.Args, "--role-arn", awstest.RoleARN("readonly")), true
		}
	case "role":
		if role > 0 && exec.Args[role] == "Admin" {
			exec.Args[role], p.signsAsAnother[at] = "Viewer", true
		}
	case "flags":
		exec.Args = append(slices.DeleteFunc(exec.Args, func(arg string) bool { return arg == "--auto-login" || arg == "--no-cache" }), "--no-cache")
	}
	require.NoError(p.t, clientcmd.WriteToFile(*config, filepath.Join(p.Home, file)))
}

func (p *person) openAnotherShell() {
	p.DropKeys()
	p.Unsetenv("AWS_CONFIG_FILE", "AWS_REGION", "AWS_PROFILE")
	for _, pairs := range [][]string{{"AWS_CONFIG_FILE=project.ini"}, {"AWS_REGION=us-west-2"}, {"AWS_PROFILE=dev"}, p.AWS.Developer.Env()} {
		if pick(p, true, false) {
			p.Setenv(pairs...)
		}
	}
	p.listed = []string{"prod", "dev", "project"}
	p.random.Shuffle(len(p.listed), func(i, j int) { p.listed[i], p.listed[j] = p.listed[j], p.listed[i] })
	p.listed = p.listed[:pick(p, 1, 2, 3)]
	p.Setenv("KUBECONFIG=" + strings.Join(p.listed, string(os.PathListSeparator)))
}

func (p *person) letAWSChange() {
	p.AWS.SetAccountName(blog, fmt.Sprint("blog-", p.random.IntN(3)))
	p.makeCluster(pick(p, shop, blog), pick(p, "eu-west-1", "us-east-2"))
	gone := pick(p, slices.Sorted(maps.Keys(p.clusters))...)
	p.AWS.DeleteCluster(p.clusters[gone].ARN())
	delete(p.clusters, gone)
}

// sync runs with one more flag, or none, and notes what that asks of each listed file.
func (p *person) sync(flags string) rig.Output {
	output := p.Try("eksauth", strings.Fields("sync "+flags)...)
	if strings.HasPrefix(flags, "--region") && len(p.listed) > 1 && output.ExitCode == 2 {
		require.Contains(p.t, output.Stderr, "--kubeconfig")
		return output
	}
	require.Zero(p.t, output.ExitCode, output)
	for _, file := range p.listed {
		switch w := p.wishes[file]; {
		case flags == "--auto-login":
			w.autoLogin = true
		case strings.HasPrefix(flags, "--exclude-role"):
			w.signers = slices.DeleteFunc(slices.Clone(w.signers), func(role string) bool { return role == "Admin" })
		case strings.HasPrefix(flags, "--region") && len(p.listed) == 1:
			w.regions = append(slices.Clone(w.regions), "us-west-2")
		}
	}
	return output
}

// wants reports whether a file was asked to hold a context for a live cluster and a signer.
func (p *person) wants(file string, context seen) bool {
	w, cluster := p.wishes[file], p.clusters[context.cluster]
	return cluster.Account == w.account && slices.Contains(w.regions, cluster.Region) && strings.Contains(context.signer, w.account) &&
		slices.Contains(w.signers, strings.Split(context.signer, "/")[1])
}

func (p *person) checkOldContexts(before, after map[entry]seen, flags string) {
	for at, was := range before {
		now, stays := after[at]
		if !stays {
			require.True(p.t, strings.Contains(flags, "--prune") && !p.wants(at.file, was) && !p.signsAsAnother[at], "%v was removed", at)
			delete(p.handNames, at)
			p.met["removed"]++
			continue
		}
		require.Equal(p.t, was.signer, now.signer, at)
		if p.signsAsAnother[at] || flags != "--auto-login" {
			require.ElementsMatch(p.t, was.exec.Args, now.exec.Args, at)
		}
		if p.signsAsAnother[at] && strings.Contains(flags, "--prune") && !p.wants(at.file, was) {
			p.met["edited, and kept from a prune"]++
		}
		if name, isGiven := p.handNames[at]; isGiven {
			require.Equal(p.t, name, now.name)
			p.met["named by hand"]++
		}
	}
}

func (p *person) checkNewContexts(before, after map[entry]seen) {
	for at, now := range after {
		if _, isOld := before[at]; !isOld {
			require.True(p.t, p.wants(at.file, now), "%v signs as %s, and was not asked for", at, now.signer)
			require.Equal(p.t, p.wishes[at.file].autoLogin, slices.Contains(now.exec.Args, "--auto-login"), at)
			p.met["added"]++
		}
	}
}

// checkNothingIsMissing finds a region or a role that a request has lost.
func (p *person) checkNothingIsMissing(after map[entry]seen) {
	for _, file := range p.listed {
		w, contexts := p.wishes[file], map[string]int{}
		for at, now := range after {
			if at.file == file {
				contexts[now.cluster]++
			}
		}
		for name, cluster := range p.clusters {
			if cluster.Account == w.account && slices.Contains(w.regions, cluster.Region) {
				require.GreaterOrEqual(p.t, contexts[name], len(w.signers), "%s lacks a context for %s", file, name)
			}
		}
	}
}

func TestWhateverAPersonDoesBetweenRunsEachContextSignsAsBefore(t *testing.T) {
	t.Parallel()
	met := map[string]int{}
	for seed := range uint64(5) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := newPerson(t, seed, met)
			p.checkNewContexts(nil, p.look())
			for range 10 {
				p.editAContext()
				p.openAnotherShell()
				p.letAWSChange()
				before := p.look()
				flags := pick(p, "", "", "--prune", "--prune", "--auto-login", "--exclude-role Admin --prune", "--region us-west-2", "--context-name {role}@{name}")
				output := p.sync(flags)
				t.Logf("KUBECONFIG=%s eksauth sync %s\n%s", p.Getenv("KUBECONFIG"), flags, output)
				after := p.look()
				p.checkOldContexts(before, after, flags)
				p.checkNewContexts(before, after)
				if !strings.HasPrefix(flags, "--region") { // That searches one region alone.
					p.checkNothingIsMissing(after)
				}
			}
		})
	}
	require.Len(t, met, 4, met)
}
