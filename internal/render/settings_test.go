package render

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

// The values in the next two tests are in users' stacks. If one changes, their workloads are deleted:
// mend the code, never the test.

func TestTheIdentifierIsFrozen(t *testing.T) {
	for want, spellings := range map[string][]string{
		"eksauth:0a1b2c.gr7.eu-west-1.eks.amazonaws.com": {
			"https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", "0a1b2c.gr7.eu-west-1.eks.amazonaws.com:443/", "HTTPS://0A1B2C.GR7.EU-WEST-1.EKS.AMAZONAWS.COM.",
		},
		"eksauth:k8s.example.com:8443":          {"k8s.example.com:8443", "https://K8S.example.com:08443/"},
		"eksauth:k8s.example.com/clusters/Prod": {"https://k8s.example.com:443/clusters/Prod/"},
		"eksauth:[fd00::a]":                     {"https://[FD00:0::A]:443"},
		"eksauth:127.0.0.1:6443":                {"127.0.0.1:6443"},
	} {
		for _, spelling := range spellings {
			endpoint, err := ParseEndpoint(spelling)
			require.NoError(t, err)
			assert.Equal(t, want, endpoint.Identifier())
		}
	}
}

func TestTheClusterEntryIsFrozen(t *testing.T) {
	pem, err := os.ReadFile("testdata/frozen-ca.crt")
	require.NoError(t, err)
	golden, err := os.ReadFile("testdata/frozen-kubeconfig.yaml")
	require.NoError(t, err)
	settings := Settings{
		Target:     authenticator.Target{ClusterName: "orchid", Region: "eu-west-1"},
		Connection: Connection{Endpoint: "0A1B2C.gr7.eu-west-1.eks.amazonaws.com", CertificateAuthorityData: string(pem)},
	}
	text, err := settings.Config().YAML()
	require.NoError(t, err)
	assert.Equal(t, string(golden), text)

	entry := settings.Entry()
	wrapped := entry.CertificateAuthorityData[:60] + "\r\n" + entry.CertificateAuthorityData[60:] + "\n"
	for _, spelling := range []string{entry.CertificateAuthorityData, wrapped, "\ufeff" + string(pem)} {
		assert.Equal(t, entry, Connection{Endpoint: settings.Endpoint, CertificateAuthorityData: spelling}.Entry())
	}
	assert.Equal(t,
		Cluster{Server: "https://localhost:8443", TLSServerName: "K8s.example.com", ProxyURL: "http://proxy"},
		Connection{Endpoint: "K8s.example.com:443", ConnectVia: "localhost:8443", ProxyURL: "http://proxy", SystemTrust: true}.Entry())
	assert.Equal(t,
		Cluster{Server: "https://K8s.example.com:443/", TLSServerName: "kubernetes"},
		Connection{Endpoint: "https://K8s.example.com:443/", TLSServerName: "kubernetes"}.Entry())
}

func TestTheRegionInAHost(t *testing.T) {
	for host, want := range map[string]string{
		"A.gr7.us-gov-west-1.eks.amazonaws.com":             "us-gov-west-1",
		"A.yl4.cn-north-1.eks.amazonaws.com.cn":             "cn-north-1",
		"A.gr7.eusc-de-east-1.eks.amazonaws.eu":             "eusc-de-east-1",
		"A.gr7.eks-cluster.EU-WEST-1.api.aws:443":           "eu-west-1",
		"A.gr7.cn-northwest-1.api.amazonwebservices.com.cn": "cn-northwest-1",
		"k8s.eu-west-1.eks.example.com":                     "",
		"A.gr7.eu-west-1.eks.amazonaws.com.example.com":     "",
		"oidc.eks.amazonaws.com":                            "",
	} {
		endpoint, err := ParseEndpoint(host)
		require.NoError(t, err)
		assert.Equal(t, want, endpoint.Region(), host)
	}
}

func TestTheCommandLineOfEachAuthenticator(t *testing.T) {
	const role = "arn:aws:iam::111122223333:role/team/deployer"
	target := authenticator.Target{ClusterName: "arn:aws:eks:eu-west-1:111122223333:cluster/orchid", Region: "eu-west-1"}
	for want, login := range map[string]authenticator.Login{
		"aws --region eu-west-1 eks get-token --cluster-name orchid --output json --role-arn " + role + " --profile ops": {
			Identity: identity.Identity{RoleARN: role, Profile: "ops"},
		},
		"aws-vault exec ops -- /opt/sign token -i orchid --region eu-west-1 -r " + role + " -e=-x -s ci": {
			Authenticator: authenticator.IAMAuthenticator, Wrapper: []string{"aws-vault", "exec", "ops", "--"}, Command: "/opt/sign",
			Identity: identity.Identity{RoleARN: role, ExternalID: "-x", SessionName: "ci"},
		},
		"eksauth eks get-token --cluster-name orchid --region eu-west-1 --profile ops --role-arn " + role +
			" --external-id xy --session-name ci --session-tag a=1 --session-tag b= --source-identity me --duration 900s": {
			Authenticator: authenticator.EKSAuth,
			Identity: identity.Identity{
				Profile: "ops", RoleARN: role, ExternalID: "xy", SessionName: "ci", SessionTags: map[string]string{"b": "", "a": "1"},
				SourceIdentity: "me", DurationSeconds: 900,
			},
		},
		"pulumi plugin run --kind resource eksauth -- eks get-token --cluster-name orchid --region eu-west-1": {Authenticator: authenticator.PulumiPlugin},
	} {
		assert.Empty(t, login.Faults())
		exec := login.Exec(target)
		assert.Equal(t, want, exec.Command+" "+strings.Join(exec.Args, " "))
	}

	exec := authenticator.Login{Authenticator: authenticator.PulumiPlugin, ExecAPIVersion: "v1", Env: map[string]string{"A": "b"}}.Exec(target)
	assert.Equal(t, []string{authenticator.ExecV1, "IfAvailable"}, []string{exec.APIVersion, exec.InteractiveMode})
	assert.Equal(t, []authenticator.EnvVar{
		{Name: "A", Value: "b"}, {Name: "PULUMI_CREDENTIAL_HELPER", Value: "none"}, {Name: "PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION", Value: "true"}, {Name: "PULUMI_SKIP_UPDATE_CHECK", Value: "true"},
	}, exec.Env)

	for want, identity := range map[string]identity.Identity{"orchid.eu-west-1.deployer": {RoleARN: role, Profile: "ops"}, "orchid.eu-west-1.ops": {Profile: "ops"}} {
		assert.Equal(t, want, Settings{Target: target, Login: authenticator.Login{Identity: identity}}.Config().Users[0].Name)
	}
}
