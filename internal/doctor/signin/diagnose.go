package signin

import (
	"context"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor/probe"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// diagnosisTimeout is how long a wait may go on past its deadline, to say why it failed.
const diagnosisTimeout = 30 * time.Second

// diagnose returns an error that says what happened, who signed, and each fault that the checks find. The faults that
// keep us out come first, as do their fixes. Those that can wait, such as a CA that ends next month, follow.
func diagnose(ctx context.Context, config kubeconfig.Config, happened string) error {
	ctx, cancel := context.WithTimeout(ctx, diagnosisTimeout)
	defer cancel()
	lines := []string{happened}
	var blocking, others []doctor.Check
	for _, check := range doctor.CheckCluster(ctx, probe.ForResource(ctx, probe.Options{}, config)).Checks {
		// A warning about the signer is the likely reason for a refusal.
		switch aboutSigner := check.ID == "credentials" || check.ID == "access-entry"; {
		case check.Status == doctor.OK && check.ID == "credentials":
			lines = append(lines, check.ID+": "+check.Detail)
		case check.Status == doctor.Fail, check.Status == doctor.Warn && aboutSigner:
			blocking = append(blocking, check)
		case check.Status == doctor.Warn:
			others = append(others, check)
		}
	}
	var fixes []string
	if len(blocking) == 0 {
		fixes = append(fixes, "a last check found nothing that keeps us out, so run the update again, with a longer customTimeouts if need be")
	}
	for _, check := range append(blocking, others...) {
		lines, fixes = append(lines, check.ID+": "+check.Detail), append(fixes, check.Fix)
	}
	return problem.New(strings.Join(lines, "\n"), strings.Join(fixes, "\n"))
}
