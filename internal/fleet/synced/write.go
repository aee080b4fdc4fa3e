package synced

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// write merges a context with its cluster and its user, or none of the three.
func (s *syncing) write(want Context) {
	own := s.own[want.Origin]
	name, m := want.Name, marker{Origin: want.Origin, Name: want.Name}
	switch {
	case own == nil && s.List.Body(kubeconfig.Contexts, name) != nil:
		s.refuseName(name)
		return
	case own == nil:
	case !want.isUsedBy(own.Get("context")):
		s.Skipped = append(s.Skipped, Skip{kubeconfig.NameOf(own), "it was pointed at another cluster or user; delete it to have it written again"})
		return
	case s.renamedFrom[want.Origin] == "":
		name, m.Name = kubeconfig.NameOf(own), readMarker(own.Get("context")).Name
	}
	oldUser := want.body(s.doc, kubeconfig.Users)
	oldExec := kubeconfig.ExecOf(oldUser)
	oldBlock := authenticator.ReadBlock(oldExec)
	if readMarker(oldUser).Origin == want.Origin {
		if why := s.whyNotOurs(want.Origin, oldUser, oldBlock); why != "" {
			s.Skipped = append(s.Skipped, Skip{name, why + "; delete that user to have it written again"})
			s.refreshCA(want)
			return
		}
	}
	// The portal that first gave the role stays its only judge, even if another has the same role under the same session name.
	m.StartURL = cmp.Or(readMarker(own.Get("context")).StartURL, want.StartURL)

	cluster, context, user := want.key(kubeconfig.Clusters), kubeconfig.Key{Section: kubeconfig.Contexts, Name: name}, want.key(kubeconfig.Users)
	bodies := map[kubeconfig.Key]*yamledit.Node{
		context: yamledit.Encode(kubeconfig.Context{Cluster: cluster.Name, User: user.Name, Extensions: m.extensions()}),
		user:    s.userBody(want, m.StartURL, oldExec, oldBlock),
	}
	if _, isMerged := s.changed[cluster]; !isMerged {
		bodies[cluster] = clusterBody(want, want.body(s.doc, kubeconfig.Clusters))
	}
	for _, key := range []kubeconfig.Key{cluster, user} {
		if err := s.check(want.Origin, key, bodies[key]); err != nil {
			s.Refused = append(s.Refused, fmt.Errorf("context %q was not written: %w", name, err))
			return
		}
	}
	merge.StartIfEmpty(s.doc)
	for _, key := range []kubeconfig.Key{cluster, context, user} {
		if bodies[key] != nil {
			s.mergeEntry(key, bodies[key])
		}
	}
	if command := bodies[user].Get("exec", "command").Text(); !slices.Contains(s.Commands, command) {
		s.Commands = append(s.Commands, command)
	}
	switch {
	case own == nil:
		s.Added = append(s.Added, name)
	case s.renamedFrom[want.Origin] != "":
		s.Changed = append(s.Changed, fmt.Sprintf("%s (was %s)", name, s.renamedFrom[want.Origin]))
	case s.changed[cluster] || s.changed[context] || s.changed[user]:
		s.Changed = append(s.Changed, name)
	default:
		s.Unchanged = append(s.Unchanged, name)
	}
}

func (s *syncing) mergeEntry(key kubeconfig.Key, body *yamledit.Node) {
	before := withoutExtensions(s.doc.Body(key.Section, key.Name))
	if notes := merge.Entry(s.doc, key.Section, key.Name, body, nil).Notes; key.Section != kubeconfig.Users { // Ours lose nothing.
		s.Warnings = append(s.Warnings, notes...)
	}
	s.Written, s.changed[key] = append(s.Written, key), !yamledit.Equal(before, withoutExtensions(s.doc.Body(key.Section, key.Name)))
}

// refreshCA lets a context that is skipped follow a rotation of its cluster's CA. It leaves the server as it is.
func (s *syncing) refreshCA(want Context) {
	key, old := want.key(kubeconfig.Clusters), want.body(s.doc, kubeconfig.Clusters)
	body := clusterBody(want, old)
	if _, isMerged := s.changed[key]; !isMerged && merge.SameServer(old, body) && s.check(want.Origin, key, body) == nil {
		s.mergeEntry(key, body)
	}
}

// withoutExtensions returns a copy of what matters to kubectl in an entry. A marker that gains a key is no change to report.
func withoutExtensions(body *yamledit.Node) *yamledit.Node {
	body = body.Clone()
	body.Delete("extensions")
	return body
}

// clusterBody returns the cluster entry that is to be merged into old, which may be nil.
func clusterBody(want Context, old *yamledit.Node) *yamledit.Node {
	cluster := kubeconfig.Cluster{
		Server: want.Endpoint, CertificateAuthorityData: want.CertificateAuthorityData,
		Extensions: marker{Origin: want.of(kubeconfig.Clusters), Endpoint: want.Endpoint}.extensions(),
	}
	if isTunnelTo(want, old) {
		cluster.Server = old.Get("server").Text() // A merge keeps the TLS name for as long as the server stays.
	}
	return yamledit.Encode(cluster)
}

// isTunnelTo reports whether a cluster entry's server was set by hand, as another way to the cluster that EKS has now.
func isTunnelTo(want Context, cluster *yamledit.Node) bool {
	server := cluster.Get("server").Text()
	if parsed, _ := render.ParseEndpoint(server); server == "" || parsed.Region() != "" || render.SameEndpoint(server, want.Endpoint) {
		return false
	}
	if recorded := readMarker(cluster).Endpoint; recorded != "" {
		return render.SameEndpoint(recorded, want.Endpoint)
	}
	// Release 0.2.0 recorded no endpoint. A new cluster has both a new host and a new CA.
	endpoint, _ := render.ParseEndpoint(want.Endpoint)
	return strings.EqualFold(cluster.Get("tls-server-name").Text(), endpoint.Host) ||
		cluster.Get("certificate-authority-data").Text() == want.CertificateAuthorityData
}

// check refuses a cluster or user that is someone else's, or whose change would redirect someone else's context.
func (s *syncing) check(origin Origin, key kubeconfig.Key, want *yamledit.Node) error {
	if want == nil {
		return nil
	}
	for _, body := range []*yamledit.Node{s.doc.Body(key.Section, key.Name), s.List.Body(key.Section, key.Name)} {
		if body != nil && readMarker(body).Origin != origin.of(key.Section) {
			return problem.New(key.String()+" is already there, and sync did not write it", "rename or remove that entry")
		}
	}
	others := s.writer.Redirected(key, want, nil, func(context string) bool {
		body := s.List.Body(kubeconfig.Contexts, context)
		return readMarker(body).isUsedBy(body)
	})
	if len(others) > 0 {
		return problem.New(fmt.Sprintf("writing %s would change %s", key, merge.Redirection(key.Section, others)),
			"remove what is named there, or give it an entry of its own, and run sync again")
	}
	return nil
}
