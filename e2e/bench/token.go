package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/version"
)

// tokenProgram is a way to get a token for the cluster orchid, with the arguments that a kubeconfig gives it.
type tokenProgram struct {
	name     string
	words    []string
	roleFlag string
	slow     bool
}

func tokenPrograms() (ours, authenticator, awsCLI, viaPulumi tokenProgram) {
	args := []string{"token", "--cluster-name", "orchid", "--region", awstest.Region}
	return tokenProgram{"eksauth", append([]string{"eksauth"}, args...), "--role-arn", false},
		tokenProgram{"aws-iam-authenticator", []string{"aws-iam-authenticator", "token", "-i", "orchid", "--region", awstest.Region}, "-r", false},
		tokenProgram{"AWS CLI", []string{"aws", "--region", awstest.Region, "eks", "get-token", "--cluster-name", "orchid", "--output", "json"}, "--role-arn", true},
		tokenProgram{"pulumi plugin run", append([]string{"pulumi", "plugin", "run", "--kind", "resource", "eksauth", "--"}, args...), "--role-arn", true}
}

// slowEvery is how many rounds pass between runs of a slow program.
const slowEvery = 15

// every is how many rounds pass between runs of the program.
func (p tokenProgram) every() int {
	if p.slow {
		return slowEvery
	}
	return 1
}

func tokenWorld(b *bench, aws *rig.AWS, tools ...string) *rig.World {
	w := rig.NewWorld(b, aws, "aws") // It is thousands of Python files, which the run that warms up reads.
	w.InstallPulumi()
	for _, tool := range append(tools, "eksauth", "aws-iam-authenticator", "pulumi") {
		w.Link(tool, b.freshCopy(rig.Tool(b, tool)))
	}
	w.InstallPlugin("eksauth", version.String(), b.freshCopy(rig.Tool(b, "pulumi-resource-eksauth")))
	w.Setenv("PULUMI_CREDENTIAL_HELPER=none") // As in the exec block of the pulumi authenticator.
	return w
}

func benchToken(b *bench) {
	aws := rig.StartAWS(b)
	role := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
	w := tokenWorld(b, aws)
	enter := func(p tokenProgram, caller string) *entrant {
		name, words := p.name+", plain keys", p.words
		if caller == role {
			name, words = p.name+", a role", append(slices.Clone(words), p.roleFlag, role)
		}
		return &entrant{
			name: name, every: p.every(),
			command: func() *exec.Cmd { return w.Command(words[0], words[1:]...) },
			check:   func(output rig.Output) error { return checkToken(aws, output.Stdout, caller) },
		}
	}
	ours, authenticator, awsCLI, viaPulumi := tokenPrograms()
	user := aws.Developer.ARN
	plain, warm := enter(ours, user), enter(ours, role)
	fastPeer, slowPeer := enter(authenticator, user), enter(awsCLI, user)
	emptyProgram := b.freshCopy(rig.BuildHelper(b, "e2e", "bench", "empty"))
	empty := &entrant{name: "an empty Go program", command: func() *exec.Cmd { return w.Command(emptyProgram) }}
	crowded := crowdedProfile(b, aws, ours, filepath.Join(w.Bin, "eksauth"))
	b.race(300, empty, plain, crowded, fastPeer, slowPeer, enter(viaPulumi, user), warm, enter(authenticator, role), enter(awsCLI, role))

	b.atLeast("times faster than aws-iam-authenticator", fastPeer.median()/plain.median(), 4)
	b.atMost("a role from the cache, over plain keys", warm.median()/plain.median(), 1.3)
	b.atMost("one of 500 profiles, over plain keys", crowded.median()/plain.median(), 1.3)
	fmt.Printf("- for comparison, times faster than the AWS CLI: %.3g\n", slowPeer.median()/plain.median())
	fmt.Printf("- for comparison, plain keys over an empty Go program: %.3g\n", plain.median()/empty.median())
	aws.ResetCalls()
	b.atMost("MB resident, plain keys", b.peakMB(plain), 20)
	b.atMost("MB resident, a role from the cache", b.peakMB(warm), 20)
	b.atMost("calls to AWS by those two runs", float64(aws.Count("")), 0)
	fmt.Printf("- for comparison, MB resident: aws-iam-authenticator %.0f, AWS CLI %.0f\n", b.peakMB(fastPeer), b.peakMB(slowPeer))
}

// crowdedProfile signs with the last of 500 profiles, the others as an SSO helper writes them.
func crowdedProfile(b *bench, aws *rig.AWS, p tokenProgram, path string) *entrant {
	w := rig.NewWorld(b, aws)
	w.DropKeys()
	var config strings.Builder
	for i := range 499 {
		fmt.Fprintf(&config, "[profile team-%d]\nsso_session = work\nsso_account_id = %012[1]d\nsso_role_name = deployer\nregion = eu-west-1\noutput = json\n\n", i)
	}
	w.WriteFile(".aws/config", config.String()+"[profile last]\n"+aws.Developer.INI())
	return &entrant{
		name: p.name + ", one of 500 profiles",
		command: func() *exec.Cmd {
			return w.Command(path, append(slices.Clone(p.words[1:]), "--profile", "last")...)
		},
		check: func(output rig.Output) error { return checkToken(aws, output.Stdout, aws.Developer.ARN) },
	}
}

func checkToken(aws *rig.AWS, stdout, caller string) error {
	var credential struct{ Status struct{ Token string } }
	if err := json.Unmarshal([]byte(stdout), &credential); err != nil {
		return err
	}
	identity, err := aws.Verify("orchid", awstest.Region, credential.Status.Token)
	if err == nil && identity.CanonicalARN != caller {
		return fmt.Errorf("the token is that of %s, not %s", identity.CanonicalARN, caller)
	}
	return err
}
