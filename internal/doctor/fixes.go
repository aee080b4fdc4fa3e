package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/shell"
)

// words is a command that a fix offers, before it is redacted and quoted.
type words []string

// command starts one with fixed words, which have spaces between them.
func command(fixed string) words { return strings.Fields(fixed) }

func (w words) arg(args ...string) words { return append(w[:len(w):len(w)], args...) }

// flag adds a flag, unless its value is empty.
func (w words) flag(name, value string) words { return w.arg(shell.FlagWords(name, value)...) }

func (w words) kubeconfig(path string) words { return w.flag("--kubeconfig", fileWord(path)) }

// fileWord names a kubeconfig in a command. Only the user knows where a piped one is kept.
func fileWord(path string) string {
	if path == pipedPath {
		return "FILE"
	}
	return path
}

// paste turns words into a line for a shell, with no secret in it.
func (e *exam) paste(w words, env ...authenticator.EnvVar) string {
	var pairs []string
	for _, variable := range env {
		pairs = append(pairs, e.redact.Words([]string{variable.Name + "=" + e.redact.Value(variable.Name, variable.Value)})...)
	}
	return shell.Command(e.redact.Words(w)...).WithEnv(pairs...).String()
}

// blockVariables returns those of the named variables that the exec block sets.
func (s *subject) blockVariables(names ...string) (variables []authenticator.EnvVar) {
	for _, name := range names {
		if value := s.block.Variables()[name]; value != "" {
			variables = append(variables, authenticator.EnvVar{Name: name, Value: value})
		}
	}
	return variables
}

// pasteWithAWSFiles is paste for a command that must read the same AWS files as the exec block.
func (e *exam) pasteWithAWSFiles(w words) string {
	return e.paste(w, e.blockVariables("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "HOME")...)
}

// repairCommand mends the user's file.
func (e *exam) repairCommand(flags ...string) string {
	return e.paste(command("eksauth repair --write").arg(flags...).arg(fileWord(e.user.Path)))
}

// newEntriesCommand replaces the context's entries, for when they do not say who signs.
func (e *exam) newEntriesCommand() string {
	return e.paste(command("eksauth update-kubeconfig").
		flag("--name", cmp.Or(e.arn.Name, "CLUSTER")).flag("--region", cmp.Or(e.statedRegion(), "REGION")).
		flag("--alias", e.context.Name).kubeconfig(e.context.Path))
}

func (e *exam) newEntriesFix() string {
	return "write the entries again, adding the --profile or --role-arn that you sign in with:\n" + e.newEntriesCommand()
}

// setClusterCommand sets one field of the cluster entry.
func (e *exam) setClusterCommand(flag, value string) string {
	w := command("kubectl config set-cluster")
	if strings.HasPrefix(e.cluster.Name, "-") {
		return e.paste(w.flag(flag, value).kubeconfig(e.cluster.Path).arg("--", e.cluster.Name))
	}
	return e.paste(w.arg(e.cluster.Name).flag(flag, value).kubeconfig(e.cluster.Path))
}

// orSwitchToEksauth adds to a fix the way out that replaces the token program altogether, where there is one.
func (e *exam) orSwitchToEksauth(fix string) string {
	switch {
	case !e.signing.known() || e.signing.byEksauth():
		return fix
	case e.source.fromResource:
		return fix + `, or set the Kubeconfig's authenticator to "eksauth" or "pulumi"`
	default:
		return fix + ", or let eksauth sign in its place:\n" + e.repairCommand("--authenticator", "eksauth")
	}
}

// blockCommand is the exec block as a line for a shell, with its token thrown away.
func (e *exam) blockCommand() string {
	if e.source.fromResource { // Any of its words may come from a secret input.
		return "the command in the Kubeconfig's exec output"
	}
	return e.paste(words{e.block.Command}.arg(e.block.Args...), e.block.Env...) + " >/dev/null"
}

// refreshFix says how to take a cluster's current endpoint and CA without changing who signs.
func (e *exam) refreshFix() string {
	if e.source.fromResource {
		return "give the Kubeconfig the cluster's current endpoint and certificateAuthorityData (or set followCaRotation), after an update that gives the Kubernetes provider clusterIdentifier"
	}
	listed, _ := e.listing()
	id, region := e.signing.identity, cmp.Or(e.clusterRegion(), e.signing.region, "REGION")
	if id.SSOSession != "" {
		return "run again the sync that wrote the entries, with any --context-name that it had:\n" + e.pasteWithAWSFiles(command("eksauth sync").
			flag("--sso-session", id.SSOSession).flag("--account", id.SSOAccount).flag("--sso-role", id.SSORole).
			flag("--region", region).kubeconfig(e.context.Path))
	}
	update := command("eksauth update-kubeconfig").
		flag("--name", cmp.Or(listed.Name, e.arn.Name, e.signing.name, "CLUSTER")).flag("--region", region).
		flag("--profile", id.Profile).flag("--role-arn", id.RoleARN).flag("--assume-role-arn", id.RoleARN)
	// AWS_PROFILE stays a variable: as a flag it would begin to win over exported keys.
	env := e.blockVariables("AWS_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE")
	if entry := e.cluster.Value; !e.signing.rewritable || entry.ProxyURL != "" || entry.TLSServerName != "" {
		return fmt.Sprintf("copy the current values into the cluster entry %q from the output of:\n%s", e.cluster.Name, e.paste(update.arg("--dry-run"), env...))
	}
	// Without its alias the user entry would take the cluster's ARN for a name, which another context's may have.
	return "write the entries again:\n" + e.paste(update.flag("--authenticator", string(e.signing.authenticator)).
		flag("--alias", e.context.Name).flag("--user-alias", e.user.Name).arg("--keep-context").kubeconfig(e.context.Path), env...)
}
