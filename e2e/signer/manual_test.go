package signer_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
)

func TestTheWhoSignsPage(t *testing.T) {
	t.Parallel()
	page, aws := rig.ReadPage(t, "docs/reference/who-signs.md"), rig.StartAWS(t)
	w := rig.NewWorld(t, aws, "eksauth")
	w.DropKeys()

	w.WriteFile(".aws/config", "[profile ops]\ncredential_process = helper\n"+aws.Developer.INI())
	page.Section("Replacing aws-iam-authenticator").Run(w)

	w.WriteFile(".aws/config", "[default]\n"+aws.Developer.INI())
	w.Run("eksauth", getToken(setup{flags: []string{"--role-arn", aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})}})...)
	page.Section("The cache").Run(w)

	hub := aws.AddRole(awstest.Role{ARN: awstest.RoleARN("hub")})
	aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer"), Trusts: []string{hub}, ExternalID: "orchid-42"})
	page.Section("A chain of roles").Run(w)

	files := page.Section("The AWS files")
	w.WriteFile(".aws/config", files.Blocks("ini")[0].Code)
	files.Run(w)

	var shown []identity.Variable
	for _, match := range regexp.MustCompile("`([A-Z0-9_]+)`").FindAllStringSubmatch(page.Section("Variables that change").Text, -1) {
		shown = append(shown, identity.Variable(match[1]))
	}
	assert.ElementsMatch(t, identity.Variables(), shown)
}
