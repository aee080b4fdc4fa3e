package manual_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/audit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

const orchidHost = "0A1B2C.gr7.eu-west-1.eks.amazonaws.com"

// reader is someone who follows a guide, in a TypeScript project, with a cluster of their own.
type reader struct {
	*rig.World
	t       *testing.T
	guide   rig.Page
	cluster *rig.Cluster
	// givens declares what the guide's programs take for granted, and program is what the reader has typed.
	givens, program string
}

func newReader(t *testing.T, guide string) *reader {
	t.Parallel()
	aws := rig.StartAWS(t)
	for _, role := range []string{"deployer", "operator"} {
		aws.AddRole(awstest.Role{ARN: awstest.RoleARN(role)})
	}
	r := &reader{
		World: rig.NewWorld(t, aws, "eksauth", "kubectl"), t: t,
		guide: rig.ReadPage(t, "docs/guides/"+guide), cluster: rig.StartCluster(t, aws, "orchid", orchidHost),
	}
	r.guide.StandsFor("https://"+orchidHost, r.cluster.Endpoint)
	r.TypeScriptProject("hello")
	return r
}

func (r *reader) save(program string) {
	r.program = program
	r.WriteFile("index.ts", withImports(r.givens+r.guide.Real(program)))
}

// deploy makes a stack of a program, and returns the UID of its ConfigMap.
func (r *reader) deploy(program string) string {
	r.save(program)
	r.Run("pulumi", "stack", "init", "dev")
	r.Run("pulumi", "up", "--yes", "--skip-preview")
	uid := r.uid()
	require.NotEmpty(r.t, uid)
	return uid
}

// audit previews the program as it now stands, and audits that preview.
func (r *reader) audit() rig.Output {
	return r.Try("/bin/sh", "-c", audit.PreviewCommand+" | eksauth audit")
}

// uid returns that of the ConfigMap, in whichever namespace it is, or "".
func (r *reader) uid() string {
	return r.cluster.UIDIn(r.t, "default", "greeting") + r.cluster.UIDIn(r.t, "apps", "greeting")
}

// follow does what the sections of the guide say, in order.
func (r *reader) follow(sections ...string) {
	for _, heading := range sections {
		r.followPart(r.guide.Section(heading))
	}
}

func (r *reader) followPart(part rig.Page) {
	for _, block := range part.Blocks("ts", "diff", "console") {
		switch block.Language {
		case "ts":
			r.save(block.Code)
		case "diff":
			r.save(patched(r.t, r.program, block.Code))
		default:
			r.t.Log(part.RunBlock(r.World, block))
		}
	}
}
