package repair

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

const deployerARN = "arn:aws:iam::111122223333:role/deployer"

// FuzzParseExec takes a command line with a newline between words. Whatever the parser makes of
// it, repair must keep that meaning, and must settle in one run.
func FuzzParseExec(f *testing.F) {
	for i, line := range []string{
		"aws eks get-token --cluster-name orchid --output=text --role " + deployerARN,
		"aws-vault exec ops -- heptio-authenticator-aws token -iorchid -r " + deployerARN + " -e ab --forward-session-name",
		"pulumi plugin run --kind resource eksauth -- token --cluster-id x --session-tag a=b --duration 1h --profile p",
		"eksauth eks get-token --cluster-name orchid --region=us-east-1",
		"bash -c aws",
	} {
		f.Add(strings.ReplaceAll(line, " ", "\n"), uint8(i))
	}
	f.Fuzz(func(t *testing.T, line string, choice uint8) {
		words := strings.Split(strings.ToValidUTF8(line, "?"), "\n")
		exec := authenticator.Exec{APIVersion: authenticator.ExecV1Alpha1, Command: words[0], Args: words[1:]}
		text, err := kubeconfig.Config{Users: []kubeconfig.NamedUser{{Name: "u", User: kubeconfig.User{Exec: &exec}}}}.JSON()
		require.NoError(t, err)
		options := Options{Region: "eu-west-1", Authenticator: append(authenticator.Authenticators(), "")[choice%5]}
		requireRepairKeepsMeaning(t, text, options)
	})
}
