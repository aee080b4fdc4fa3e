package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamledit"
)

// RepairOptions steers Repair.
type RepairOptions struct {
	// Region is used only for a user whose region the kubeconfig itself does not tell.
	Region string `json:"region"`
	// Authenticator, if set, is the program that every EKS user is moved to.
	Authenticator Authenticator `json:"authenticator"`
}

// Faults lists what is wrong with the options.
func (o RepairOptions) Faults() problem.Fields {
	faults := Login{Authenticator: o.Authenticator}.Faults()
	if o.Region != "" {
		faults.AddError("region", CheckRegion(o.Region))
	}
	return faults
}

// Note is one thing that Repair changed or left. It never quotes a credential.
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

// Repaired is what Repair made of a kubeconfig.
type Repaired struct {
	// Data is the kubeconfig, in the format and encoding that it came in.
	Data              []byte
	Changes, Warnings []Note
	// Secret is set if Data holds a credential.
	Secret bool
}

// Repair mends the exec blocks of a kubeconfig's EKS users. It edits no other entry, and never
// changes who signs. What it cannot understand it leaves, with a warning. The options must have no
// faults, and now is what a static token's age is measured against.
func Repair(data []byte, options RepairOptions, now time.Time) (Repaired, error) {
	result, err := repair(data, options, now, false)
	if errors.Is(err, yamledit.ErrShared) {
		return repair(data, options, now, true)
	}
	return result, err
}

func repair(data []byte, options RepairOptions, now time.Time, spareAnchors bool) (Repaired, error) {
	var result Repaired
	doc, unwrapped, err := parseUnwrapping(data)
	if err != nil {
		return Repaired{}, err
	}
	if unwrapped {
		result.Changes = append(result.Changes, Note{Text: "decoded the kubeconfig, which had been encoded as a JSON string"})
	}
	config, err := doc.Config()
	if err != nil {
		return Repaired{}, err
	}
	if len(config.Users) == 0 {
		result.Warnings = append(result.Warnings, Note{Text: "the kubeconfig has no users, so there is nothing to repair"})
	}
	regions := regionsByUser(config)
	for _, user := range config.Users {
		r := userRepair{options: options, now: now, name: user.Name, user: user.User, regions: regions[user.Name]}
		body := doc.Body(Users, user.Name)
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
		return Repaired{}, err
	}
	result.Secret = doc.HoldsCredential()
	return result, nil
}

// parseUnwrapping also reads a kubeconfig that went through JSON encoding once or twice too often.
func parseUnwrapping(data []byte) (doc *Document, unwrapped bool, err error) {
	for range 3 {
		text, err := yamledit.Parse(data)
		if err != nil {
			return nil, false, err
		}
		if !text.IsJSON() || text.Root.Kind() != yamledit.String {
			doc, err = newDocument(text)
			return doc, unwrapped, err
		}
		data, unwrapped = []byte(text.Root.Text()), true
	}
	return nil, false, problem.New("the document is a string inside a string, not a kubeconfig", "give the kubeconfig without encoding it again")
}

// regionsByUser returns the regions of the EKS clusters that contexts pair with each user. It
// keeps at most two, which is enough to tell that they disagree.
func regionsByUser(config Config) map[string][]string {
	ofCluster := make(map[string]string, len(config.Clusters))
	for _, cluster := range config.Clusters {
		ofCluster[cluster.Name] = cluster.region()
	}
	ofUser := make(map[string][]string, len(config.Users))
	for _, named := range config.Contexts {
		user, cluster := named.Context.User, named.Context.Cluster
		// The cluster's entry may be in another file of the KUBECONFIG list.
		region := cmp.Or(ofCluster[cluster], arnRegion(cluster))
		if region != "" && len(ofUser[user]) < 2 && !slices.Contains(ofUser[user], region) {
			ofUser[user] = append(ofUser[user], region)
		}
	}
	return ofUser
}

// region returns the region in the entry's ARN or host, or "".
func (c NamedCluster) region() string {
	if region := arnRegion(c.Name); region != "" {
		return region
	}
	for _, address := range []string{c.Cluster.Server, c.Cluster.TLSServerName} {
		if endpoint, err := ParseEndpoint(address); err == nil && endpoint.Region() != "" {
			return endpoint.Region()
		}
	}
	return ""
}

func arnRegion(text string) string {
	ref, _ := ParseClusterRef(text)
	return ref.Region
}
