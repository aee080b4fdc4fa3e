package files_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestThePageOnKubeconfigFiles(t *testing.T) {
	t.Parallel()
	l, page := newLaptop(t), rig.ReadPage(t, "docs/reference/kubeconfig-files.md")
	page.StandsFor("https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", orchid.Endpoint)
	l.Link("cat", "/bin/cat")
	l.save(page.Blocks("yaml")[0].Code)
	ro, admin := aws.AddUser(awstest.User{Name: "page-ro"}), aws.AddUser(awstest.User{Name: "page-admin"})
	l.WriteFile(".aws/credentials", "[ro]\n"+ro.INI()+"[admin]\n"+admin.INI())
	page.Run(l.World)
	assert.Equal(t, []string{ro.ARN, admin.ARN}, []string{l.whoami("--context", "ro"), l.whoami("--context", "admin")})
}

func TestThePageOnRepair(t *testing.T) {
	t.Parallel()
	l, page := newLaptop(t), rig.ReadPage(t, "docs/reference/repair.md")
	l.save(page.Blocks("yaml")[0].Code)
	page.Run(l.World)
	assert.Equal(t, "eksauth", load(t, read(t, l.config)).AuthInfos["aws"].Exec.Command)
}
