// Package repair mends the EKS users of another tool's kubeconfig. It is pure: it runs no program and makes no call.
package repair

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Options steers Mend.
type Options struct {
	// Region is used only for a user whose region the kubeconfig itself does not tell.
	Region string `json:"region"`
	// Authenticator, if set, is the program that every EKS user is moved to.
	Authenticator authenticator.Authenticator `json:"authenticator"`
	// Command, if set, is written as the command of every user that runs that program. It is for the command line alone.
	Command string
}

// commandsProgram returns the program that Command stands for. One whose name tells nothing is taken for our own.
func (o Options) commandsProgram() authenticator.Authenticator {
	if o.Command == "" {
		return ""
	}
	return cmp.Or(o.Authenticator, kubeconfig.ProgramAt(o.Command), authenticator.EKSAuth)
}

// Faults lists what is wrong with the options.
func (o Options) Faults() problem.Fields {
	faults := authenticator.Login{Authenticator: o.Authenticator}.Faults()
	if o.Region != "" {
		faults.AddError("region", awsname.CheckRegion(o.Region))
	}
	faults.AddError("command", kubeconfig.CheckCommand(o.commandsProgram(), o.Command))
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

// Mend mends the exec blocks of a kubeconfig's EKS users, and the slips anywhere in it that keep kubectl from loading it
// and have one right answer. It never changes a server or who signs. What it cannot understand it leaves, with a warning.
// The options must have no faults, and now is what a static token's age is measured against.
func Mend(data []byte, options Options, now time.Time) (Result, error) {
	return MendAmong(nil, data, options, now)
}

// MendAmong is Mend for one file of a KUBECONFIG list, whose other files may tell its users' regions.
func MendAmong(others kubeconfig.List, data []byte, options Options, now time.Time) (Result, error) {
	result, err := (&fileRepair{options: options, now: now, others: others}).run(data)
	if errors.Is(err, yamledit.ErrShared) {
		return (&fileRepair{options: options, now: now, others: others, leaveSharedText: true}).run(data)
	}
	return result, err
}

// Mended returns a user as repair would leave it, so that a caller can tell whether repair cures a fault before advising
// it. A user that shares text through a YAML anchor comes back as it is, since repair may have to leave it.
func Mended(user kubeconfig.Entry[kubeconfig.User], options Options, now time.Time) kubeconfig.User {
	body := user.Node.Get("user")
	if body == nil || body.HasAnchor() {
		return user.Value
	}
	r := userRepair{options: options, now: now, name: user.Name, user: user.Value, body: body.Clone()}
	if options.Region != "" {
		r.regions = []string{options.Region}
	}
	r.run()
	var mended kubeconfig.User
	_ = r.body.Decode(&mended) // It decoded before the repair, which adds only text.
	return mended
}

// fileRepair is one attempt at a file.
type fileRepair struct {
	options Options
	now     time.Time
	others  kubeconfig.List
	// leaveSharedText is set on the second attempt, after an edit in the first reached other entries through a YAML anchor.
	leaveSharedText bool

	doc *kubeconfig.Document
	Result
}

func (f *fileRepair) run(data []byte) (Result, error) {
	unwrapped, err := f.parse(data)
	if err != nil {
		return Result{}, err
	}
	if unwrapped {
		f.Changes = append(f.Changes, Note{Text: "decoded the kubeconfig, which had been encoded as a JSON string"})
	}
	if err := f.mendFaults(); err != nil {
		return Result{}, err
	}
	config, _ := f.doc.Config() // Its faults are dealt with.
	if len(config.Users) == 0 && len(f.others) == 0 && len(f.Changes) == 0 {
		f.Warnings = append(f.Warnings, Note{Text: "the kubeconfig has no users, so there is nothing to repair"})
	}
	regions := regionsByUser(kubeconfig.File{Document: f.doc}, f.others)
	for _, user := range config.Users {
		f.mendUser(user, regions[user.Name])
	}
	for _, warning := range f.doc.Warnings() {
		f.Warnings = append(f.Warnings, Note{Text: problem.Text(warning)})
	}
	if f.Data, err = f.doc.Bytes(); err != nil {
		return Result{}, err
	}
	f.Secret = f.doc.HoldsCredential()
	return f.Result, nil
}

// parse also reads a kubeconfig that went through JSON encoding once or twice too often.
func (f *fileRepair) parse(data []byte) (unwrapped bool, err error) {
	for range 3 {
		text, err := yamledit.Parse(data)
		if err != nil {
			return false, err
		}
		if !text.IsJSON() || text.Root.Kind() != yamledit.String {
			f.doc, err = kubeconfig.NewDocument(text)
			return unwrapped, err
		}
		data, unwrapped = []byte(text.Root.Text()), true
	}
	return false, problem.New("the document is a string inside a string, not a kubeconfig", "give the kubeconfig without encoding it again")
}

// mendFaults goes through what keeps kubectl from loading the file. A field of the wrong shape in an entry is an error,
// since what the entry means cannot be told.
func (f *fileRepair) mendFaults() error {
	for _, fault := range f.doc.Faults() {
		var note Note
		if fault.Section == kubeconfig.Users {
			note.User = kubeconfig.ShownName(fault.Name)
		}
		_, wrongShape := errors.AsType[yamledit.Mismatch](fault)
		switch {
		case fault.Cure != "" && f.leaveSharedText && fault.Node.HasAnchor():
			note.Text = fmt.Sprintf("kubectl cannot load this file: %v; %s", fault, sharedText)
			f.Warnings = append(f.Warnings, note)
		case fault.Cure != "":
			what := "put quotes around %s, which kubectl would not read as text"
			if fault.Cure != fault.Node.Text() {
				what = "set the top-level %s to " + fault.Cure
			}
			note.Text = fmt.Sprintf("line %d: "+what, fault.Node.Line(), fault.Node.Path())
			f.Changes = append(f.Changes, note)
			fault.Node.Assign(yamledit.NewString(fault.Cure))
		case wrongShape && fault.Section != "":
			return fault
		default:
			note.Text = fault.Note()
			f.Warnings = append(f.Warnings, note)
		}
	}
	return nil
}

const sharedText = "it was left, as other entries share its text through a YAML anchor; write that text out in each of them"

func (f *fileRepair) mendUser(user kubeconfig.NamedUser, regions []string) {
	body := f.doc.Body(kubeconfig.Users, user.Name)
	r := userRepair{options: f.options, now: f.now, name: user.Name, user: user.User, regions: regions, body: body.Clone()}
	r.run()
	if len(r.changes) > 0 && f.leaveSharedText && body.HasAnchor() {
		r.changes = nil
		r.warn("needs repair, but %s", sharedText)
	}
	if len(r.changes) > 0 {
		body.Assign(r.body)
	}
	f.Changes, f.Warnings = append(f.Changes, r.changes...), append(f.Warnings, r.warnings...)
}
