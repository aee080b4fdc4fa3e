package doctor_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

func TestNothingIsWrittenUnderNoCache(t *testing.T) {
	// cached runs doctor on a block that assumes a role, and lists the files in eksauth's cache.
	cached := func(lookupProfile string, flags ...string) (files []string) {
		w := newWorld(t)
		role := w.aws.AddRole(awstest.Role{ARN: awstest.RoleARN("deployer")})
		w.write(".aws/credentials", "[base]\n"+w.keys.INI()+"[admin]\nsource_profile = base\nrole_arn = "+role+"\n")
		w.useEksauth(append(flags, "--role-arn", role)...)
		w.options.LookupProfile = lookupProfile
		w.examine()
		require.NotZero(t, w.aws.Count("DescribeCluster"))
		require.NoError(t, fs.WalkDir(os.DirFS(w.home), ".", func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && strings.Contains(filepath.Dir(path), "eksauth") {
				files = append(files, path)
			}
			return err
		}))
		return files
	}
	assert.NotEmpty(t, cached(""))
	assert.Empty(t, cached("", "--no-cache"))
	assert.Empty(t, cached("admin", "--no-cache"))
}
