package provider

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/repair"
)

type repairArgs struct {
	Kubeconfig any `json:"kubeconfig"`
	repair.Options
}

type repairResult struct {
	Kubeconfig string   `json:"kubeconfig"`
	Changes    []string `json:"changes"`
	Warnings   []string `json:"warnings"`
}

// repairKubeconfig is eksauth:index:repairKubeconfig.
func repairKubeconfig(ctx context.Context, args values[repairArgs]) (result values[repairResult], err error) {
	faults := args.V.Faults()
	data, err := kubeconfigText(args.V.Kubeconfig)
	faults.AddError("kubeconfig", err)
	if faults = args.faults(faults); len(faults) > 0 {
		return result, invalid(faults)
	}
	repaired, err := repair.Mend(data, args.V.Options, time.Now())
	if err != nil {
		faults.Add("kubeconfig", "cannot be repaired: "+err.Error(), problem.Hint(err))
		return result, invalid(faults)
	}

	inputs := fieldNames[repairArgs]()
	result = derive(
		repairResult{Kubeconfig: string(repaired.Data), Changes: noteTexts(repaired.Changes), Warnings: noteTexts(repaired.Warnings)},
		args, map[string][]string{"kubeconfig": inputs, "changes": inputs, "warnings": inputs})
	if repaired.Secret {
		result = result.withSecret("kubeconfig")
	}
	// Most programs read only the kubeconfig, and would never learn that a user was left broken.
	if args.secret("kubeconfig") && len(repaired.Warnings) > 0 {
		warn(ctx, "repairKubeconfig left something alone in a secret kubeconfig; its warnings output says what")
		return result, nil
	}
	for _, warning := range repaired.Warnings {
		warn(ctx, "repairKubeconfig: %s", warning)
	}
	return result, nil
}

func kubeconfigText(value any) ([]byte, error) {
	switch value := value.(type) {
	case string:
		if strings.TrimSpace(value) != "" {
			return []byte(value), nil
		}
	case map[string]any:
		if len(value) > 0 {
			return json.Marshal(value)
		}
	}
	return nil, problem.New("is missing, empty, or neither an object nor text", "give the kubeconfig as an object, JSON or YAML")
}

func noteTexts(notes []repair.Note) []string {
	texts := make([]string, len(notes))
	for i, note := range notes {
		texts[i] = note.String()
	}
	return texts
}
