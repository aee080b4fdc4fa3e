package update

import (
	"fmt"
	"os"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/yamltext"
)

// signerWarnings says where the new block will not sign as its flags suggest, or may not be found by a client.
func (u *updating) signerWarnings(clusterARN string, login authenticator.Login) (notes []string) {
	context, _ := u.names(clusterARN)
	replaced, now := u.replacedBlock(clusterARN), login.Signer()
	origin := u.originOf(now)
	orByFlag := ""
	if login.Authenticator.Expresses("profile") {
		orByFlag = ", or give it as --profile"
	}
	switch {
	case now.ActiveProfile() == "" || origin.Profile != "":
	case now.KeysWin() && now.In(os.LookupEnv).Keys().ID == now.Keys().ID: // A shell's AWS_ACCESS_KEY_ID beats an entry's AWS_ACCESS_KEY.
		notes = append(notes, fmt.Sprintf("context %q signs with %s, and not with profile %q; to use the profile, give it as --profile",
			context, now, now.ActiveProfile()))
	case origin.Kind == awscreds.ExportedKeys, origin.Kind == awscreds.WebIdentity:
		notes = append(notes, fmt.Sprintf("in this shell, kubectl signs with %s, and not with profile %q; "+
			"to use the profile, unset those variables%s", origin, now.ActiveProfile(), orByFlag))
	}
	if profile := now.Get(identity.Profile); yamltext.MayLoseItsQuotes(profile) {
		notes = append(notes, fmt.Sprintf("context %q: a Python tool may save the profile's name %q without its quotes, "+
			"and kubectl then refuses the file; rename the profile%s", context, profile, orByFlag))
	}
	if replaced == nil {
		return notes
	}
	old, err := authenticator.ParseExec(*replaced)
	if err != nil {
		return notes
	}
	byOldRules := now
	if byOldRules.Rules = old.SigningRules(); u.originOf(byOldRules) != origin {
		notes = append(notes, fmt.Sprintf("context %q: %s picks %s, where %s picked %s; without --authenticator, the signer stays",
			context, login.Authenticator.Program(), origin, old.Authenticator.Program(), u.originOf(byOldRules)))
	}
	if u.Login.Command == "" && kubeconfig.IsPath(old.Command) && !kubeconfig.IsPath(login.Command) {
		notes = append(notes, fmt.Sprintf("context %q: %s", context, kubeconfig.DroppedPathNote(old.Command, login.Command)))
	}
	return notes
}
