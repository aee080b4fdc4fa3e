// Package synced keeps the entries that sync writes in a user's file. A marker on each says what it was written for.
package synced

import (
	"strconv"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/merge"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Context is a context that sync is to have in the file.
type Context struct {
	Origin
	// StartURL is the portal that gave the role, or "" for a profile.
	StartURL string
	Name     string
	// Rename gives the context this name even if it is already there under another name from sync.
	Rename bool
	// These are as EKS gives them.
	Endpoint, CertificateAuthorityData, OutpostClusterID string
}

// Sync brings the entries that carry sync's marker up to date, and touches no others.
type Sync struct {
	List kubeconfig.List
	// Contexts have distinct names and origins.
	Contexts []Context
	// Given has the options of this command line, which are for every user. A new user gets ForNewUsers instead.
	Given, ForNewUsers ExecOptions
	// AWSFiles has the variables that led this run to the AWS files. CABundle is a file of CAs that the token program
	// needs in order to reach AWS, and would not find by itself.
	AWSFiles map[string]string
	CABundle string
	// MatchFiles compares the files that an identity's user names with AWSFiles.
	MatchFiles func(id identity.Identity, files map[string]string) FilesMatch
	// Judge says what is known of an entry's origin. Those that are proved gone are removed if Prune is set.
	Judge func(Record) Verdict
	Prune bool
}

// Result says what became of each context.
type Result struct {
	Added, Changed, Removed, Unchanged []string
	// Skipped has those that were rightly left alone.
	Skipped []Skip
	// Refused says which could not be written.
	Refused  []error
	Warnings []string
	// Written names the entries that were merged, and Commands the programs that they run.
	Written  []kubeconfig.Key
	Commands []string
	// Backup is a kubeconfig with all that was removed, or nil if nothing was.
	Backup *kubeconfig.Document
}

// Skip is something that was left out or left alone, and why. Those with one cause have the same Reason.
type Skip struct{ Subject, Reason string }

// syncing is the state of one Apply.
type syncing struct {
	Sync
	Result
	doc    *kubeconfig.Document
	writer *merge.Writer
	// own is sync's own context in doc for each origin, as opposed to any copy of it.
	own map[Origin]*yamledit.Node
	// renamedFrom has the old names of the contexts that were renamed.
	renamedFrom map[Origin]string
	// changed says, of each entry that has been merged, whether that changed it.
	changed map[kubeconfig.Key]bool
	// usualCommand is the command for a new user entry.
	usualCommand string
	// takenNames has the names that contexts were to get, and that others have.
	takenNames []string
}

// Apply changes doc, which is one of the list's files.
func (s Sync) Apply(doc *kubeconfig.Document) (Result, error) {
	run := syncing{
		Sync: s, doc: doc, writer: merge.NewWriter(s.List, doc),
		renamedFrom: map[Origin]string{}, changed: map[kubeconfig.Key]bool{},
	}
	run.own, run.usualCommand = ownContexts(doc), s.commandForNewUsers(doc)
	run.prune() // This comes first, since it may free a name.
	if err := run.rename(); err != nil {
		return Result{}, err
	}
	for _, context := range s.Contexts {
		run.write(context)
	}
	if len(run.takenNames) > 0 {
		run.Refused = append(run.Refused, problem.New("another context already has the name "+problem.List(run.takenNames, 3),
			"rename or remove that one, or give another --context-name"))
	}
	return run.Result, nil
}

// ownContexts finds the context that sync wrote for each origin. A copy made by hand has the marker too, but not the
// name that is in it. If none has that name, the first is taken to have been renamed.
func ownContexts(doc *kubeconfig.Document) map[Origin]*yamledit.Node {
	own := map[Origin]*yamledit.Node{}
	for _, entry := range doc.Entries(kubeconfig.Contexts) {
		switch origin := readMarker(entry.Get("context")).Origin; {
		case origin.ClusterARN == "" || own[origin] != nil && hasItsGivenName(own[origin]):
		case hasItsGivenName(entry), own[origin] == nil && !readMarker(origin.body(doc, kubeconfig.Users)).ContextRemoved:
			own[origin] = entry
		}
	}
	return own
}

func hasItsGivenName(context *yamledit.Node) bool {
	return readMarker(context.Get("context")).Name == kubeconfig.NameOf(context)
}

func (s *syncing) refuseName(name string) { s.takenNames = append(s.takenNames, strconv.Quote(name)) }
