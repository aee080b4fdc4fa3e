package repair

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/yamledit"
	"github.com/pulumieksauth/pulumi-eksauth/internal/option"
)

// mendCommand mends the program and its arguments, and leaves the wrapper's words as they are.
func (r *userRepair) mendCommand(inv authenticator.Invocation) {
	region, source := r.findRegion(inv)
	if to := r.options.Authenticator; to != "" && to != inv.Authenticator {
		err := r.move(inv, to, region)
		if err == nil {
			r.noteRegion(region, source)
			return
		}
		r.warn("not moved to %s: %v", to.Program(), err)
	}

	program, args := r.mendProgram(inv), slices.Clone(inv.Words)
	outputFlag, _ := inv.Authenticator.FlagFor("output")
	output, hasOutput := inv.Flag("output")
	if hasOutput && output.Value != "json" {
		args[output.At] = strings.TrimSuffix(args[output.At], output.Value) + "json"
		r.change("set --output to json, the only form that kubectl reads")
	}
	if r.noteRegion(region, source) {
		at := len(args)
		regionFlag, _ := inv.Authenticator.FlagFor("region")
		if regionFlag.BeforeVerb {
			at = 0
		} else if args[at-1] == "--" && !slices.ContainsFunc(inv.Flags, func(use authenticator.Use) bool { return use.At == at-1 }) {
			at-- // That word ends the flags.
		}
		args = slices.Insert(args, at, regionFlag.Name(), region)
	}
	if !hasOutput && outputFlag.Always != "" {
		args = append(args, outputFlag.Name(), outputFlag.Always)
		r.change("added --output json, so that a profile's output setting cannot break it")
	}
	r.setWords(slices.Concat(inv.Wrapper, []string{program}, args))
}

// mendProgram returns the command for a block that keeps its program.
func (r *userRepair) mendProgram(inv authenticator.Invocation) string {
	switch meant := r.options.commandsProgram(); {
	case r.options.Command == "":
	case meant == inv.Authenticator:
		command := kubeconfig.CommandFor(meant, r.options.Command)
		if command != inv.Command {
			r.change("set the command to %s, in place of %s", command, inv.Command)
		}
		return command
	case r.options.Authenticator == "":
		r.warn("--command was not applied, as it runs %s; to move it to %s, add --authenticator %s", inv.Authenticator.Program(), meant.Program(), meant)
	}
	return r.renameHeptio(inv.Command)
}

func (r *userRepair) setWords(words []string) {
	r.setExec("command", words[0])
	r.body.Get("exec").Set("args", yamledit.NewStrings(words[1:]))
}

func (r *userRepair) renameHeptio(command string) string {
	if !strings.HasPrefix(authenticator.ProgramName(command), authenticator.HeptioProgram) {
		return command
	}
	folder := command[:strings.LastIndexAny(command, `/\`)+1]
	program := folder + authenticator.IAMAuthenticator.Program()
	if strings.HasSuffix(strings.ToLower(command), ".exe") {
		program += ".exe"
	}
	r.change("replaced %s by its later name, %s", authenticator.HeptioProgram, authenticator.IAMAuthenticator.Program())
	if folder != "" {
		r.warn("the command's folder was kept: check that %s is installed there", authenticator.IAMAuthenticator.Program())
	}
	return program
}

// findRegion returns the region for the block, or "" with a warning. The source says where the
// region came from, and is "" if the block has the flag already.
func (r *userRepair) findRegion(inv authenticator.Invocation) (region, source string) {
	_, hasFlag := inv.Flag("region")
	own := inv.SigningRegion()
	if (hasFlag || own != "") && (awsname.CheckRegion(own) != nil || hasFlag && inv.Region == "") {
		r.warn("the region in its exec block is not an AWS region; correct it by hand (no shell expands variables there)")
		return "", ""
	}
	switch alone := regionOfUser(r.name, r.user); {
	case hasFlag:
		return own, ""
	case own != "" && own == inv.EnvRegion():
		return own, "its env"
	case own != "":
		return own, "the cluster's ARN"
	case len(r.regions) == 1:
		return r.regions[0], "its cluster"
	case len(r.regions) == 0 && alone != "":
		return alone, "an ARN in its entry"
	case r.options.Region != "":
		return r.options.Region, "the region option"
	case len(r.regions) > 1:
		r.warn("has no --region, and is used with clusters in %s and %s; give each a user of its own, or give the region option", r.regions[0], r.regions[1])
	default:
		r.warn("has no --region, and the kubeconfig does not tell its cluster's; give the region option")
	}
	return "", ""
}

// noteRegion records that the flag is added, and reports whether it is.
func (r *userRepair) noteRegion(region, source string) bool {
	if source != "" {
		r.change("added --region %s, from %s", region, source)
	}
	return source != ""
}

// move rewrites the block for another authenticator, or says which flag keeps it from doing so.
func (r *userRepair) move(inv authenticator.Invocation, to authenticator.Authenticator, region string) error {
	if err := checkMove(inv, to); err != nil {
		return err
	}
	if region == "" {
		return errors.New("it needs a --region")
	}
	target := inv.Target
	target.Region = region
	login := authenticator.Login{
		Identity: inv.Identity, Conveniences: inv.Conveniences, Wrapper: inv.Wrapper, Rules: inv.SigningRules(),
		Authenticator: to, Command: kubeconfig.CommandFor(to, r.options.Command),
	}
	moved := login.Exec(target)
	r.change("moved from %s to %s", authenticator.ProgramName(inv.Command), login.Command)
	if r.options.Command == "" && kubeconfig.IsPath(inv.Command) {
		r.warn("%s", kubeconfig.DroppedPathNote(inv.Command, login.Command))
	}
	for _, name := range option.Given(inv.Conveniences) {
		if use, _ := inv.Flag(name); !to.Expresses(name) {
			r.warn("%s was dropped, as %s has nothing like it", use.Written, to.Program())
		}
	}
	if login.SigningRules() != inv.SigningRules() {
		r.warn("%s chooses among credentials in another order than %s; check with kubectl auth whoami that the same identity signs",
			to.Program(), inv.Authenticator.Program())
	}
	r.setWords(append([]string{moved.Command}, moved.Args...))
	if moved.InstallHint != "" {
		r.setExec("installHint", moved.InstallHint)
	}
	for _, variable := range moved.Env {
		if _, has := inv.Env[variable.Name]; !has {
			r.body.Get("exec").Ensure("env", yamledit.List).Append(yamledit.NewMap().
				Set("name", yamledit.NewString(variable.Name)).Set("value", yamledit.NewString(variable.Value)))
		}
	}
	return nil
}

func checkMove(inv authenticator.Invocation, to authenticator.Authenticator) error {
	for _, flag := range inv.Flags {
		needed := flag.Option == "noCache" || slices.Contains(option.Names(inv.Identity), flag.Option)
		if flag.Effect == authenticator.NotPortable || needed && !to.Expresses(flag.Option) {
			return fmt.Errorf("that program has nothing like %s", flag.Written)
		}
	}
	// A value that one program passes over, or reads in its own way, might sign otherwise in the next.
	var doubtful []string
	for _, fault := range inv.Identity.Faults() {
		name, _, _ := strings.Cut(fault.Path, "[")
		doubtful = append(doubtful, name)
	}
	if inv.ClusterName != "" && (inv.OutpostClusterID != "" || !awsname.IsClusterName(inv.ClusterName)) {
		doubtful = append(doubtful, "clusterName")
	}
	if inv.OutpostClusterID != "" && !awsname.IsClusterName(inv.OutpostClusterID) {
		doubtful = append(doubtful, "outpostClusterId")
	}
	for _, flag := range inv.Flags {
		if slices.Contains(doubtful, flag.Option) || flag.Option == "profile" && flag.Value == "" {
			return fmt.Errorf("%s has a value that is not valid, or does not go with the other flags", flag.Written)
		}
	}
	return nil
}
