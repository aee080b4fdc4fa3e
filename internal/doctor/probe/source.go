package probe

import (
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
)

// PipedPath stands for a file's path when the kubeconfig came from standard input.
const PipedPath = "standard input"

// Source is the kubeconfig to examine.
type Source struct {
	Files kubeconfig.List
	// Err is why kubectl cannot load the files.
	Err error
	// Warnings lists what kubectl lives with, though it is seldom meant.
	Warnings []error
	// Tilde explains a path that starts with a ~ that no shell expanded.
	Tilde error
	// FromResource marks the output of a Kubeconfig resource, which is mended by its inputs.
	FromResource bool
}

// Load reads the files that kubectl would.
func Load(options Options) Source {
	if options.Piped != nil {
		file, err := kubeconfig.Load(PipedPath, options.Piped)
		return Source{Files: kubeconfig.List{file}, Warnings: file.Warnings(), Err: err}
	}
	files, warnings, err := kubeconfig.LoadList(options.Kubeconfig)
	return Source{Files: files, Warnings: warnings, Err: err, Tilde: kubefile.TildeFault(options.Kubeconfig)}
}
