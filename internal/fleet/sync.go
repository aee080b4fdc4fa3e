package fleet

import (
	"cmp"
	"context"
	"slices"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/fleet/synced"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

// Outcome says what became of each context, and in which file.
type Outcome struct {
	synced.SyncResult
	Path string
}

// Write brings the contexts in one of the list's files into line with the survey.
func (s *Survey) Write(ctx context.Context, list kubeconfig.List, template Template, prune, dryRun bool) (out Outcome, err error) {
	contexts, err := cmp.Or(template, s.DefaultTemplate()).contexts(s.Found)
	if err != nil {
		return out, err
	}
	sync := synced.Sync{List: list, Contexts: contexts, Rename: template != "", Prune: prune, IsGone: func(origin synced.Origin) bool {
		return s.IsGone(origin.ClusterARN, identityOf(origin))
	}}
	out.Path = list.Choose(
		synced.HasSynced(func(origin synced.Origin) bool { return s.Covers(identityOf(origin)) }),
		synced.HasSynced(func(synced.Origin) bool { return true }))
	apply := func(doc *kubeconfig.Document) (err error) {
		out.SyncResult, err = sync.Apply(doc)
		return err
	}
	var notes []string
	if dryRun || len(contexts) == 0 && !prune {
		_, notes, err = list.Preview(out.Path, apply)
	} else {
		notes, err = list.Edit(ctx, out.Path, apply)
	}
	out.Skipped = append(out.Skipped, s.Skipped...)
	out.Warnings = slices.Concat(out.Warnings, list.Shadows(out.Path, out.Written, ""), notes)
	return out, err
}

func identityOf(origin synced.Origin) identity.Identity {
	return identity.Identity{Profile: origin.Profile, SSOSession: origin.SSOSession, SSORole: origin.SSORole}
}

func (t Template) contexts(found []Access) ([]synced.SyncedContext, error) {
	names, err := t.Names(found)
	contexts := make([]synced.SyncedContext, len(names))
	for i, name := range names {
		id, info := found[i].Identity.Identity, found[i].Cluster
		ref, _ := awsname.ParseClusterRef(info.ARN)
		contexts[i] = synced.SyncedContext{
			Origin: synced.Origin{ClusterARN: info.ARN, SSOSession: id.SSOSession, SSORole: id.SSORole, Profile: id.Profile},
			Name:   name, Cluster: kubeconfig.Cluster{Server: info.Endpoint, CertificateAuthorityData: info.CertificateAuthorityData},
			Exec: authenticator.Login{Identity: id, Authenticator: authenticator.EKSAuth, Rules: identity.CLIRules}.Exec(authenticator.Target{ClusterName: info.Name, Region: ref.Region, OutpostClusterID: info.OutpostClusterID}),
		}
	}
	return contexts, err
}
