package signer_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const orchidEndpoint = "https://0123456789abcdef.gr7." + awstest.Region + ".eks.amazonaws.com"

// inputs returns what a Pulumi program would give in place of a setup's flags, together with more.
func (s setup) inputs(more object) object {
	inputs := object{"clusterName": "orchid", "region": awstest.Region}
	for flag, input := range map[string]string{"--profile": "profile", "--role-arn": "roleArn"} {
		if at := slices.Index(s.flags, flag); at >= 0 {
			inputs[input] = s.flags[at+1]
		}
	}
	maps.Copy(inputs, more)
	return inputs
}

// renderedBlock is the exec output of a Kubeconfig.
type renderedBlock struct {
	Command string
	Args    []string
	Env     map[string]string
}

func (p plugin) render(s setup, program authenticator.Authenticator) renderedBlock {
	var result struct{ Exec renderedBlock }
	require.NoError(p.m.t, p.invoke("getKubeconfig", s.inputs(object{"authenticator": string(program), "endpoint": orchidEndpoint, "systemTrust": true}), &result))
	return result.Exec
}

// through adds the block's variables to the environment of the program that stands for it, as kubectl does.
func (b renderedBlock) through(program func([]string) rig.Output) func([]string) rig.Output {
	return func(env []string) rig.Output {
		for name, value := range b.Env {
			env = append(env, name+"="+value)
		}
		return program(env)
	}
}

func (p plugin) getToken(s setup) outcome {
	return p.m.try(s, func([]string) rig.Output {
		var result struct{ Token struct{ Value string } } // A secret travels as an object.
		if err := p.invoke("getToken", s.inputs(nil), &result); err != nil {
			return rig.Output{Stderr: err.Error()}
		}
		return rig.Output{Stdout: string(authenticator.ExecRequest{}.Answer(result.Token.Value, time.Now()))}
	})
}

// lookUp's signer is whoever asked EKS about the cluster.
func (p plugin) lookUp(s setup) outcome {
	result := p.m.try(s, func([]string) (output rig.Output) {
		if err := p.invoke("getKubeconfig", s.inputs(object{"systemTrust": true}), new(any)); err != nil {
			output.Stderr = err.Error()
		}
		return output
	})
	if calls := p.m.AWS.Calls("DescribeCluster"); len(calls) > 0 && !slices.ContainsFunc(p.m.AWS.Calls(""), hasBadParameter) {
		result.Signer = madeUpName.ReplaceAllString(calls[0].Caller, "*")
	}
	return result
}

func TestAllThatTheProviderSignsWithSignsAsTheAWSCLIDoes(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "aws", authenticator.PluginProgram)
	m.AWS.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: orchidEndpoint, CA: rig.NewAuthority(t).Base64()})
	awsCLI := m.startAWSCLI()
	const firstSeed, setups = 5000, 150
	signed, wouldDiffer := 0, 0
	for seed := uint64(firstSeed); seed < firstSeed+setups; seed++ {
		s := newGenerator(m, seed, false).generate()
		p := m.startPlugin(append(m.Environ(), s.env...))
		aws, eksauth, pulumi := p.render(s, authenticator.AWSCLI), p.render(s, authenticator.EKSAuth), p.render(s, authenticator.PulumiPlugin)
		// Pulumi hands the plugin what follows "--". The test below runs it through Pulumi itself.
		pluginArgs := pulumi.Args[slices.Index(pulumi.Args, "--")+1:]
		theirs := m.try(s, aws.through(awsCLI(aws.Args...)))
		all := map[string]outcome{
			"eksauth":     m.try(s, eksauth.through(m.program(eksauth.Command, eksauth.Args...))),
			"pulumi":      m.try(s, pulumi.through(m.program(authenticator.PluginProgram, pluginArgs...))),
			"getToken":    p.getToken(s),
			"the look-up": p.lookUp(s),
		}
		p.stop()
		for name, ours := range all {
			require.True(t, ours.sameAs(theirs), "seed %d: %s gave %+v, and the AWS CLI %+v\n%s", seed, name, ours, theirs, s)
		}
		if theirs.Signer != "" {
			signed++
			if !m.try(s, m.program("eksauth", append([]string{"token"}, eksauth.Args[2:]...)...)).sameAs(theirs) {
				wouldDiffer++
			}
		}
	}
	t.Logf("the AWS CLI signed in %d of %d setups, and the other order would differ in %d of those", signed, setups, wouldDiffer)
	assert.Greater(t, signed, setups/2)
	assert.Positive(t, wouldDiffer, "the control")
}

func TestThePulumiBlockKeepsTheAWSCLIsOrderUnderPulumiItself(t *testing.T) {
	t.Parallel()
	m := newMachine(t, "pulumi", authenticator.PluginProgram)
	p := m.startPlugin(m.Environ())
	defer p.stop()
	block := p.render(setup{}, authenticator.PulumiPlugin)
	for _, c := range slices.DeleteFunc(reportedSetups(m), func(c reported) bool { return c.sdkSigner == "" }) {
		ours := m.try(c.setup, block.through(m.program(block.Command, block.Args...)))
		assert.Contains(t, ours.Signer, "/"+c.signer, "%s: %s", c.name, ours.stderr)
	}
}
