// Package repair mends the EKS users of another tool's kubeconfig. It is pure: it runs no program and makes no call.
package repair

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
)

// Options steers Mend.
type Options struct {
	// Region is used only for a user whose region the kubeconfig itself does not tell.
	Region string `json:"region"`
	// Authenticator, if set, is the program that every EKS user is moved to.
	Authenticator authenticator.Authenticator `json:"authenticator"`
}

// Faults lists what is wrong with the options.
func (o Options) Faults() problem.Fields {
	faults := authenticator.Login{Authenticator: o.Authenticator}.Faults()
	if o.Region != "" {
		faults.AddError("region", awsname.CheckRegion(o.Region))
	}
	return faults
}

// Note is one thing that Mend changed or left. It never quotes a credential.
type Note struct {
	// User is the name of the entry, or "" if the note is about the whole document.
	User string
	Text string
}

func (n Note) String() string {
	if n.User == "" {
		return n.Text
	}
	return fmt.Sprintf("user %q: %s", n.User, n.Text)
}

// Result is what Mend made of a kubeconfig.
type Result struct {
	// Data is the kubeconfig, in the format and encoding that it came in.
	Data              []byte
	Changes, Warnings []Note
	// Secret is set if Data holds a credential.
	Secret bool
}

// Mend mends the exec blocks of a kubeconfig's EKS users. It edits no other entry, and never
// changes who signs. What it cannot understand it leaves, with a warning. The options must have no
// faults, and now is what a static token's age is measured against.
func Mend(data []byte, options Options, now time.Time) (Result, error) {
	result, err := repair(data, options, now, false)
	if errors.Is(err, yamledit.ErrShared) {
		return repair(data, options, now, true)
	}
	return result, err
}

func repair(data []byte, options Options, now time.Time, spareAnchors bool) (Result, error) {
	var result Result
	doc, unwrapped, err := parseUnwrapping(data)
	if err != nil {
		return Result{}, err
	}
	if unwrapped {
		result.Changes = append(result.Changes, Note{Text: "decoded the kubeconfig, which had been encoded as a JSON string"})
	}
	config, err := doc.Config()
	if err != nil {
		return Result{}, err
	}
	if len(config.Users) == 0 {
		result.Warnings = append(result.Warnings, Note{Text: "the kubeconfig has no users, so there is nothing to repair"})
	}
	regions := regionsByUser(config)
	for _, user := range config.Users {
		r := userRepair{options: options, now: now, name: user.Name, user: user.User, regions: regions[user.Name]}
		body := doc.Body(kubeconfig.Users, user.Name)
		r.run(body.Clone())
		if len(r.changes) > 0 && spareAnchors && body.HasAnchor() {
			r.changes = nil
			r.warn("needs repair, but was left: other entries share its text through a YAML anchor; write that text out in each of them")
		}
		if len(r.changes) > 0 {
			body.Assign(r.body)
		}
		result.Changes, result.Warnings = append(result.Changes, r.changes...), append(result.Warnings, r.warnings...)
	}
	if result.Data, err = doc.Bytes(); err != nil {
		return Result{}, err
	}
	result.Secret = doc.HoldsCredential()
	return result, nil
}

// parseUnwrapping also reads a kubeconfig that went through JSON encoding once or twice too often.
func parseUnwrapping(data []byte) (doc *kubeconfig.Document, unwrapped bool, err error) {
	for range 3 {
		text, err := yamledit.Parse(data)
		if err != nil {
			return nil, false, err
		}
		if !text.IsJSON() || text.Root.Kind() != yamledit.String {
			doc, err = kubeconfig.NewDocument(text)
			return doc, unwrapped, err
		}
		data, unwrapped = []byte(text.Root.Text()), true
	}
	return nil, false, problem.New("the document is a string inside a string, not a kubeconfig", "give the kubeconfig without encoding it again")
}

// regionsByUser returns the regions of the EKS clusters that contexts pair with each user. It
// keeps at most two, which is enough to tell that they disagree.
func regionsByUser(config kubeconfig.Config) map[string][]string {
	ofCluster := make(map[string]string, len(config.Clusters))
	for _, cluster := range config.Clusters {
		ofCluster[cluster.Name] = clusterRegion(cluster)
	}
	ofUser := make(map[string][]string, len(config.Users))
	for _, named := range config.Contexts {
		user, cluster := named.Context.User, named.Context.Cluster
		// The cluster's entry may be in another file of the KUBECONFIG list.
		region := cmp.Or(ofCluster[cluster], awsname.ClusterRegion(cluster))
		if region != "" && len(ofUser[user]) < 2 && !slices.Contains(ofUser[user], region) {
			ofUser[user] = append(ofUser[user], region)
		}
	}
	return ofUser
}

// clusterRegion returns the region in the entry's ARN or host, or "".
func clusterRegion(c kubeconfig.NamedCluster) string {
	if region := awsname.ClusterRegion(c.Name); region != "" {
		return region
	}
	for _, address := range []string{c.Cluster.Server, c.Cluster.TLSServerName} {
		if endpoint, err := kubeconfig.ParseEndpoint(address); err == nil && endpoint.Region() != "" {
			return endpoint.Region()
		}
	}
	return ""
}
