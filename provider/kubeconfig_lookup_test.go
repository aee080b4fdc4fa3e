package provider

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const otherAccount = "444455556666"

func lookedUp() props {
	return props{"clusterName": "orchid", "region": "eu-west-1"}
}

// inUseFor returns inUse for the resource or function that takes it.
func inUseFor(name string) props {
	if strings.HasSuffix(name, "Kubeconfig") {
		return inUse
	}
	return nil
}

// resolved returns a value that Check filled in.
func (r record) resolved(name string) property.Value {
	return r.inputs.Get(resolvedKey).AsMap().Get(name)
}

func orchidRecord() awstest.Cluster {
	return awstest.Cluster{Name: "orchid", Endpoint: orchidEndpoint, CA: orchidCA}
}

// awsWithOrchid gives this process the keys of a user whose account has the cluster, and a profile
// "elsewhere" for an account with another cluster of that name.
func awsWithOrchid(t *testing.T) *awstest.Server {
	aws := awstest.New(t)
	home := aws.Isolate(t)
	t.Setenv("PATH", home)
	require.NoError(t, os.WriteFile(filepath.Join(home, executableName("aws")), nil, 0o700))
	awstest.Setenv(t, aws.AddUser(awstest.User{Name: "ambient"}).Env()...)
	aws.PutCluster(orchidRecord())
	aws.PutCluster(awstest.Cluster{Name: "orchid", Account: otherAccount, Endpoint: otherEndpoint, CA: nextCA})
	profiles := "[elsewhere]\n" + aws.AddUser(awstest.User{Name: "stranger", Account: otherAccount}).INI()
	for _, name := range []string{"resource", "provider"} {
		profiles += "\n[" + name + "]\n" + aws.AddUser(awstest.User{Name: name + "-profile"}).INI()
	}
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(home, "credentials"))
	require.NoError(t, os.WriteFile(filepath.Join(home, "credentials"), []byte(profiles), 0o600))
	return aws
}

func TestALookUpGivesWhatTheValuesWould(t *testing.T) {
	aws := awsWithOrchid(t)
	want := kubeconfigs(t).up(record{}, orchid())
	for _, inputs := range []props{lookedUp(), {"clusterName": orchidARN}, orchid().with(props{caData: nil}), lookedUp().with(props{caData: orchidCA})} {
		e := kubeconfigs(t)
		assert.Equal(t, want.outputs, e.preview(record{}, inputs).outputs)
		result := e.up(want.record, inputs)
		assert.Equal(t, want.outputs, result.outputs)
		assert.Equal(t, orchidARN, result.resolved("arn").AsString())
		assert.Empty(t, e.warnings)
		assert.Empty(t, e.diff(result.record, toValue(inputs).AsMap()).GetDiffs(), "Diff must not depend on Check")
		assert.Equal(t, want.outputs, newEngine(t, "getKubeconfig", nil).invoke(inputs.with(inUse)).outputs)
	}

	trusting := kubeconfigs(t).up(record{}, lookedUp().with(props{"systemTrust": true}))
	assert.NotContains(t, trusting.text("kubeconfig"), "certificate-authority")
	aws.ResetCalls()
	kubeconfigs(t).up(record{}, orchid().with(props{caData: nil, "systemTrust": true}))
	assert.Zero(t, aws.Count(""))
}

func TestOneLookUpForEachClusterAndIdentity(t *testing.T) {
	aws := awsWithOrchid(t)
	e := kubeconfigs(t)
	var group sync.WaitGroup
	for range 20 {
		for _, inputs := range []props{lookedUp(), {"clusterName": orchidARN}, lookedUp().with(props{"profile": "resource"})} {
			group.Go(func() { assert.Equal(t, orchidEndpoint, e.try(record{}, inputs).text("endpoint")) })
		}
	}
	group.Wait()
	assert.Equal(t, 2, aws.Count("DescribeCluster"))
}

func TestWhoLooks(t *testing.T) {
	aws := awsWithOrchid(t)
	keys := aws.AddUser(awstest.User{Name: "provider-keys"})
	config := props{"profile": "provider", "accessKey": keys.AccessKeyID, "secretKey": keys.SecretAccessKey}
	aws.AddRole(awstest.Role{ARN: deployerRole, ExternalID: "abc"})
	role := props{"authenticator": "eksauth", "roleArn": deployerRole, "externalId": "abc"}
	for want, c := range map[string]struct{ config, inputs props }{
		"user/resource-profile": {config, props{"profile": "resource"}},
		"user/provider-keys":    {config, nil},
		"user/provider-profile": {props{"profile": "provider"}, nil},
		"user/ambient":          {nil, nil},
		"assumed-role/deployer": {nil, role},
		"assumed-role/reader":   {nil, role.with(props{"lookupRoleArn": aws.AddRole(awstest.Role{ARN: awstest.RoleARN("reader")})})},
	} {
		aws.ResetCalls()
		result := newEngine(t, "Kubeconfig", c.config).up(record{}, lookedUp().with(c.inputs))
		assert.Contains(t, aws.Calls("DescribeCluster")[0].Caller, want)
		assert.NotRegexp(t, "provider|reader", result.text("kubeconfig"))
	}

	aws.ResetCalls()
	result := newEngine(t, "Kubeconfig", props{"accessKey": keys.AccessKeyID}).try(record{}, lookedUp())
	assert.ErrorContains(t, result.err, "give both accessKey and secretKey")
	assert.Zero(t, aws.Count(""), "half a set of keys must not fall back to the machine's")
}

func TestTheWrongAccountFailsNamingBoth(t *testing.T) {
	awsWithOrchid(t)
	old := kubeconfigs(t).up(record{}, lookedUp()).record
	theirARN := strings.Replace(orchidARN, awstest.Account, otherAccount, 1)
	stranger := props{"profile": "elsewhere"}
	for _, result := range []outcome{
		newEngine(t, "Kubeconfig", stranger).try(old, lookedUp()),
		newEngine(t, "Kubeconfig", stranger).try(record{}, props{"clusterName": orchidARN}),
		newEngine(t, "getKubeconfig", stranger).invoke(inUse.with(props{"clusterName": orchidARN})),
	} {
		assert.Contains(t, result.failures["clusterName"], orchidARN)
		assert.Contains(t, result.failures["clusterName"], theirARN)
	}
	assert.Equal(t, "replace", newEngine(t, "Kubeconfig", stranger).up(old, props{"clusterName": theirARN}).op)
}

func TestARotatedCA(t *testing.T) {
	aws := awsWithOrchid(t)
	old := kubeconfigs(t).up(record{}, lookedUp()).record
	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: strings.ToLower(orchidEndpoint), CA: bothCAs})
	aws.PutCluster(awstest.Cluster{Name: "lily", Endpoint: orchidEndpoint, CA: bothCAs})

	e := kubeconfigs(t)
	assert.Equal(t, "same", e.up(old, lookedUp()).op)
	assert.Contains(t, e.warnings, steps)

	renamed := kubeconfigs(t).up(old, lookedUp().with(props{"clusterName": "lily"}))
	assert.Equal(t, "replace", renamed.op)
	assert.Equal(t, orchidCA, renamed.text(caData), "the second Check of a replacement must keep it too")

	assert.True(t, kubeconfigs(t).preview(old, lookedUp().with(props{"followCaRotation": unknown})).outputs.Get(caData).IsComputed())
	e = kubeconfigs(t)
	followed := e.up(old, lookedUp().with(props{"followCaRotation": true}))
	assert.Equal(t, []string{"update", bothCAs, orchidEndpoint}, []string{followed.op, followed.text(caData), followed.text("endpoint")})
	assert.Empty(t, e.warnings)

	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: otherEndpoint, CA: nextCA})
	recreated := kubeconfigs(t).up(old, lookedUp())
	assert.Equal(t, []string{"replace", nextCA, otherEndpoint}, []string{recreated.op, recreated.text(caData), recreated.text("endpoint")})
}

func TestOldValuesReachOnlyTheSecondCheckOfTheirOwnReplacement(t *testing.T) {
	awsWithOrchid(t)
	old := kubeconfigs(t).up(record{}, orchid().with(props{caData: nextCA})).record
	e := kubeconfigs(t)
	another := &engine{t: t, server: e.server, urn: e.urn + "-2"}
	caOf := func(e *engine, old record, seed string) string {
		inputs, _ := e.checkWithSeed(old, lookedUp(), []byte(seed))
		return record{inputs: inputs}.resolved(caData).AsString()
	}
	require.Equal(t, nextCA, caOf(e, old, "seed"), "the first Check holds back the CA that EKS has")
	assert.Equal(t, orchidCA, caOf(another, record{}, "seed"), "another resource")
	assert.Equal(t, orchidCA, caOf(e, record{}, "another seed"), "another run")
	assert.Equal(t, nextCA, caOf(e, record{}, "seed"), "the second Check")
	assert.Equal(t, orchidCA, caOf(e, record{}, "seed"), "a later Check")
}

func TestWhatARotationWarningSays(t *testing.T) {
	aws := awsWithOrchid(t)
	old := kubeconfigs(t).up(record{}, lookedUp()).record
	day := func(month time.Month) time.Time { return time.Date(2031, month, 5, 12, 0, 0, 0, time.UTC) }
	current, next := awstest.CertificateAuthority{PEM: orchidPEM, SigningStatus: "IN_USE"}, awstest.CertificateAuthority{PEM: otherPEM}
	scheduled, activated, retired := next, next, next
	scheduled.FirstAutoActivation, scheduled.FinalAutoActivation = day(time.March), day(time.June)
	activated.SigningStatus, retired.ActivatedAt = "IN_USE", day(time.January)
	limited := aws.AddUser(awstest.User{Name: "limited", Allow: []string{"eks:DescribeCluster"}})

	for want, c := range map[string]struct {
		bundle string
		other  awstest.CertificateAuthority
		config props
	}{
		"which EKS will do between 2031-03-05 and 2031-06-05": {orchidPEM + otherPEM, scheduled, nil},
		"EKS has set no date": {orchidPEM + otherPEM, next, nil},
		"has activated it. The kubeconfig lacks it, so it no longer works":     {orchidPEM + otherPEM, activated, nil},
		"stops working if that is rolled back":                                 {orchidPEM + otherPEM, retired, nil},
		"none of the kubeconfig's certificates, so the kubeconfig no longer w": {otherPEM, activated, nil},
		"eks:ListCertificateAuthorities and eks:DescribeCertificateAuthority t": {
			orchidPEM + otherPEM, scheduled, props{"accessKey": limited.AccessKeyID, "secretKey": limited.SecretAccessKey},
		},
	} {
		aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: orchidEndpoint, CA: c.bundle, Authorities: []awstest.CertificateAuthority{current, c.other}})
		e := newEngine(t, "Kubeconfig", c.config)
		result := e.try(old, lookedUp())
		message := e.warnings
		if strings.Contains(want, "no longer") {
			message = result.failures[""]
		} else {
			assert.Equal(t, "same", result.op)
		}
		assert.Contains(t, message, want)
		assert.Equal(t, 1, strings.Count(e.warnings+result.failures[""], steps))
	}

	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: orchidEndpoint, CA: orchidPEM + otherPEM})
	both := kubeconfigs(t).up(record{}, lookedUp()).record
	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: orchidEndpoint, CA: otherPEM})
	aws.ResetCalls()
	e := kubeconfigs(t)
	assert.Equal(t, "same", e.up(both, lookedUp()).op)
	assert.Empty(t, e.warnings)
	assert.Equal(t, 1, aws.Count(""))
}

func TestTheDiffPointsAtALookedUpEndpoint(t *testing.T) {
	aws := awsWithOrchid(t)
	old := kubeconfigs(t).up(record{}, lookedUp()).record
	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: otherEndpoint, CA: orchidCA})
	result := kubeconfigs(t).preview(old, lookedUp())
	assert.Equal(t, []string{"endpoint"}, result.diff.GetDiffs())
	assert.Equal(t, pulumirpc.PropertyDiff_UPDATE_REPLACE, result.diff.GetDetailedDiff()["_resolved.endpoint"].GetKind())
	assert.Equal(t, []string{orchidEndpoint, otherEndpoint}, []string{old.resolved("endpoint").AsString(), result.resolved("endpoint").AsString()})
}

// Version 0.1.0 kept what it looked up in the inputs or, if only Create found it, in the state.
func TestALookUpThatTheFirstReleaseStored(t *testing.T) {
	aws := awsWithOrchid(t)
	outpost := orchidRecord()
	outpost.OutpostID = "9f6b2c1e"
	arn := aws.PutCluster(outpost)
	made := kubeconfigs(t).up(record{}, lookedUp())
	notes := props{firstReleaseARNKey: orchidARN, "outpostClusterId": outpost.OutpostID}
	byCheck := record{id: made.id, inputs: toValue(lookedUp().with(orchid()).with(notes)).AsMap(), outputs: made.outputs}
	byCreate := record{
		id: made.id, inputs: toValue(lookedUp().with(props{firstReleaseCAKey: orchidCA})).AsMap(),
		outputs: toValue(props(jsonValue(toValue(made.outputs)).(map[string]any)).with(notes)).AsMap(),
	}
	for _, answers := range []bool{true, false} {
		if !answers {
			aws.DeleteCluster(arn)
		}
		for _, old := range []record{byCheck, byCreate} {
			for range 2 {
				result := kubeconfigs(t).up(old, lookedUp())
				assert.Equal(t, "same", result.op)
				assert.Contains(t, newEngine(t, "Kubeconfig", props{"profile": "elsewhere"}).try(old, lookedUp()).failures["clusterName"], "last time")
				old = result.record
			}
		}
	}
}

func TestWithNoAnswer(t *testing.T) {
	aws := awsWithOrchid(t)
	outpost := orchidRecord()
	outpost.OutpostID = "9f6b2c1e"
	aws.PutCluster(outpost)
	old := kubeconfigs(t).up(record{}, lookedUp()).record
	require.Contains(t, old.text("kubeconfigJson"), `"--cluster-id","9f6b2c1e"`)

	e := kubeconfigs(t)
	waiting := e.preview(old, lookedUp().with(props{"roleArn": unknown}))
	assert.Equal(t, []string{"roleArn"}, waiting.diff.GetDiffs())
	assert.Equal(t, old.text("clusterIdentifier"), waiting.text("clusterIdentifier"))
	assert.Contains(t, e.warnings, "not known yet")

	for cause, change := range map[string]func(){
		"orchid":   func() { aws.DeleteCluster(orchidARN) },
		"endpoint": func() { aws.PutCluster(awstest.Cluster{Name: "orchid", Status: "CREATING"}) },
		"onnector": func() { aws.PutCluster(awstest.Cluster{Name: "orchid", ConnectorActivationCode: "hunter2"}) },
	} {
		change()
		e := kubeconfigs(t)
		assert.Equal(t, old, e.up(old, lookedUp()).record)
		assert.Regexp(t, "keeping the endpoint and CA.*"+cause, e.warnings)
		assert.NotContains(t, e.warnings, "hunter2")

		e = kubeconfigs(t)
		previewed := e.preview(record{}, lookedUp())
		require.NoError(t, previewed.err)
		assert.False(t, previewed.inputs.HasComputed())
		for _, name := range []string{"kubeconfig", "clusterIdentifier", "endpoint", caData, "exec"} {
			assert.True(t, previewed.outputs.Get(name).IsComputed(), name)
		}
		assert.ErrorContains(t, e.try(record{}, lookedUp()).err, cause)
		assert.ErrorContains(t, newEngine(t, "getKubeconfig", nil).invoke(lookedUp().with(inUse)).err, cause)

		moved := kubeconfigs(t).try(old, lookedUp().with(props{"region": "us-east-1"}))
		assert.Equal(t, "replace", moved.op, "another region's cluster must not get the last values")
		assert.Error(t, moved.err)
	}
}

func TestCreateLooksAgainAndTheNextRunRemembers(t *testing.T) {
	aws := awsWithOrchid(t)
	aws.DeleteCluster(orchidARN)
	e := kubeconfigs(t)
	inputs, failures := e.check(record{}, lookedUp())
	require.Empty(t, failures)

	aws.PutCluster(orchidRecord())
	created, err := e.server.Create(t.Context(), &pulumirpc.CreateRequest{Urn: e.urn, Properties: propertyrpc.Marshal(inputs)})
	require.NoError(t, err)
	old := record{id: created.GetId(), inputs: inputs, outputs: e.unmarshal(created.GetProperties())}
	assert.Equal(t, orchidEndpoint, old.text("endpoint"))

	aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: orchidEndpoint, CA: bothCAs})
	stranger := newEngine(t, "Kubeconfig", props{"profile": "elsewhere"})
	assert.Contains(t, stranger.try(old, lookedUp()).failures["clusterName"], "last time")
	stranger.before3277 = true
	inputs, _ = stranger.check(old, lookedUp())
	_, err = stranger.server.Diff(t.Context(), &pulumirpc.DiffRequest{
		Urn: e.urn, Olds: created.GetProperties(), OldInputs: propertyrpc.Marshal(old.inputs), News: propertyrpc.Marshal(inputs),
	})
	assert.ErrorContains(t, err, "last time")

	for _, before3277 := range []bool{false, true} {
		last := old
		for _, step := range []struct{ context, op string }{{"", "same"}, {"", "same"}, {"prod", "update"}, {"prod", "same"}} {
			e = kubeconfigs(t)
			e.before3277 = before3277
			news := lookedUp()
			if step.context != "" {
				news["contextName"] = step.context
			}
			result := e.up(last, news)
			assert.Equal(t, []string{step.op, orchidCA}, []string{result.op, result.text(caData)})
			assert.Contains(t, e.warnings, "EKS has a new CA")
			last = result.record
		}
	}
	assert.Equal(t, bothCAs, kubeconfigs(t).up(old, lookedUp().with(props{"followCaRotation": true})).text(caData))
}

func TestASecretNameStaysOutOfALookUpsResultsAndMessages(t *testing.T) {
	awsWithOrchid(t)
	result := kubeconfigs(t).up(record{}, lookedUp().with(props{"clusterName": secret("orchid")}))
	assert.True(t, result.resolved("arn").Secret())
	assert.True(t, result.outputs.Get("clusterIdentifier").Secret())

	e := kubeconfigs(t)
	missing := e.try(record{}, props{"clusterName": secret(orchidARN + "-hunter2")})
	require.Error(t, missing.err)
	assert.NotContains(t, missing.err.Error()+e.warnings, "hunter2")
}
