package probe

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/apiserver"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kuberc"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// KubercRuling is what the user's kuberc makes of the exec block.
type KubercRuling struct {
	// Objection is nil if the program may run.
	Objection error
	// Enforced is set if there is an objection, unless the kubectl on PATH is too old to know of it.
	Enforced bool
}

// Kuberc says whether the user's kuberc lets kubectl run the exec block.
func (p *Probe) Kuberc() KubercRuling {
	ruling, _ := p.seen.kuberc.get(func() (KubercRuling, error) {
		if p.Source.FromResource { // Only kubectl reads a kuberc.
			return KubercRuling{}, nil
		}
		home, _ := kubefile.Home() // With no home, KUBERC can still name one.
		objection := kuberc.Check(home, p.Block.Command)
		if objection == nil {
			return KubercRuling{}, nil
		}
		kubectl, err := p.Machine.Kubectl()
		return KubercRuling{objection, err != nil || kubectl.Major > 1 || kubectl.Minor >= kuberc.FirstMinor}, nil
	})
	return ruling
}

// Credential is what kubectl would present: the static one, or the exec block's.
func (p *Probe) Credential() (apiserver.Credential, error) {
	return p.seen.credential.get(func() (apiserver.Credential, error) {
		if p.Block == nil {
			return p.Static, p.UserFault
		}
		if p.Block.ProtocolFault() != nil || p.Kuberc().Enforced {
			return apiserver.Credential{}, errors.New("kubectl would not run this exec block")
		}
		ctx, done := p.Machine.programTurn(p.ctx, p.loginToRenew())
		defer done()
		// This variable comes last, so that the block's own env cannot let eksauth prompt or open a browser.
		block := *p.Block
		block.Env = append(slices.Clone(block.Env), authenticator.EnvVar{Name: problem.CauseVariable, Value: "1"})
		credential, err := p.Server.RunPlugin(ctx, block, os.Environ())
		p.Redact.Add(credential.Token)
		return credential, err
	})
}

// Claims reads the token. It reports false if there is none, or it is not an EKS token.
func (p *Probe) Claims() (bearer.Claims, bool) {
	credential, _ := p.Credential()
	claims, err := bearer.Read(credential.Token)
	return claims, err == nil
}

// Stderr returns what a plugin said as one redacted line, and apart from it the hint that eksauth ends an error with.
func (p *Probe) Stderr(failure *apiserver.PluginError) (said, hint string) {
	const mostCharacters = 600
	said, _, _ = cutCause(string(failure.Stderr))
	said = p.echoes.Text(p.Redact.Text(said))
	if i := strings.LastIndex(said, "\nhint: "); i >= 0 && strings.Contains(said[:i], "eksauth: ") {
		said, hint = said[:i], said[i+len("\nhint: "):]
	}
	return shorten(oneLine(said), mostCharacters), strings.TrimSpace(hint)
}

// DescribeFailure words a plugin's failure with what it said.
func (p *Probe) DescribeFailure(failure *apiserver.PluginError) string {
	if said, _ := p.Stderr(failure); said != "" {
		return failure.Error() + ": " + said
	}
	return failure.Error()
}
