package authenticator

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

const deployerARN = "arn:aws:iam::111122223333:role/deployer"

func execOfLine(line string) Exec {
	words := strings.Split(line, " ")
	return Exec{Command: words[0], Args: words[1:]}
}

func TestParseExecReadsThePeersBlocks(t *testing.T) {
	role := identity.Identity{RoleARN: deployerARN}
	for line, want := range map[string]struct {
		authenticator   Authenticator
		region, wrapper string
		identity        identity.Identity
	}{
		"aws eks get-token --cluster-name orchid":                                         {AWSCLI, "", "", identity.Identity{}},
		"aws --region eu-west-1 eks get-token --cluster-id orchid --role " + deployerARN:  {AWSCLI, "eu-west-1", "", role},
		`C:\AWS\AWS.EXE eks --reg=eu-west-1 get-token --cluster-name=orchid --prof token`: {AWSCLI, "eu-west-1", "", identity.Identity{Profile: "token"}},
		"/opt/heptio-authenticator-aws token -iorchid -r=" + deployerARN:                  {IAMAuthenticator, "", "", role},
		"aws-iam-authenticator_0.7.2_linux_amd64 token --cache --cluster-id orchid":       {IAMAuthenticator, "", "", identity.Identity{}},
		"aws-vault exec aws --region us-east-1 -- aws-iam-authenticator token -i orchid":  {IAMAuthenticator, "", "aws-vault exec aws --region us-east-1 --", identity.Identity{}},
		"/opt/eksauth-v0.3.0-linux-amd64 token -i orchid":                                 {EKSAuth, "", "", identity.Identity{}},
		"env A=b aws eks get-token --cluster-name orchid":                                 {AWSCLI, "", "env A=b", identity.Identity{}},
		"eksauth --region eu-west-1 eks get-token --cluster-name orchid --duration 900":   {EKSAuth, "eu-west-1", "", identity.Identity{DurationSeconds: 900}},
	} {
		inv, err := ParseExec(execOfLine(line))
		require.NoError(t, err, line)
		assert.Equal(t, "orchid", inv.SignedName(), line)
		assert.Equal(t, want.authenticator, inv.Authenticator, line)
		assert.Equal(t, want.region, inv.Region, line)
		assert.Equal(t, want.wrapper, strings.Join(inv.Wrapper, " "), line)
		assert.Equal(t, want.identity, inv.Identity, line)
	}
}

func TestParseExecSaysWhatItCannotRead(t *testing.T) {
	for line, want := range map[string]string{
		"gke-gcloud-auth-plugin":                               ErrNotEKS.Error(),
		"kubelogin --cloud aws get-token hunter2":              ErrNotEKS.Error(),
		"docker run amazon/aws-cli eks get-token":              "a shell or an unknown program",
		"eksauth-prod.sh token -i orchid":                      "a shell or an unknown program",
		"aws eks get-token":                                    "names no cluster",
		"aws eks get-token --cluster-name":                     "gives --cluster-name no value",
		"aws eks get-token --cluster orchid":                   "the flag --cluster,",
		"aws eks get-token --cluster-name orchid --pw=hunter2": "the flag --pw,",
		"aws eks get-token --cluster-name orchid hunter2":      "does not run the token command",
		"eksauth token -i orchid --duration hunter2":           "gives --duration a value",
	} {
		_, err := ParseExec(execOfLine(line))
		require.ErrorContains(t, err, want, line)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestOnlyOurProgramTakesAnARNForTheClustersName(t *testing.T) {
	const arn = "arn:aws:eks:eu-west-1:111122223333:cluster/orchid"
	for line, want := range map[string]string{
		"aws eks get-token --cluster-name ":     arn,
		"aws-iam-authenticator token -i ":       arn,
		"eksauth eks get-token --cluster-name ": "orchid",
		"eksauth token -i ":                     arn,
	} {
		inv, err := ParseExec(execOfLine(line + arn))
		require.NoError(t, err)
		assert.Equal(t, want, inv.NameInToken(), line)
	}
}
