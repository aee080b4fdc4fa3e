package probe

import (
	"errors"
	"io/fs"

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
	// Missing lists those of them that do not exist, which to kubectl are empty.
	Missing []string
	// Tilde explains a path that starts with a ~ that no shell expanded.
	Tilde error
	// FromResource marks the output of a Kubeconfig resource, which is mended by its inputs.
	FromResource bool
}

// Load reads the files that kubectl would.
func Load(options Options) Source {
	if options.Piped != nil {
		file, err := kubeconfig.Load(PipedPath, options.Piped)
		return Source{Files: kubeconfig.List{file}, Err: err}
	}
	paths, err := kubefile.KubectlPaths(options.Kubeconfig)
	if err != nil {
		return Source{Err: err}
	}
	s := Source{Tilde: kubefile.TildeFault(options.Kubeconfig)}
	for _, path := range paths {
		data, err := kubefile.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			s.Missing = append(s.Missing, path)
		} else if err != nil {
			return Source{Err: err}
		}
		file, err := kubeconfig.Load(path, data)
		if err != nil {
			return Source{Err: err}
		}
		s.Files = append(s.Files, file)
	}
	return s
}

// Warnings lists what kubectl lives with, though it is seldom meant.
func (s Source) Warnings() (warnings []error) {
	if s.Tilde != nil {
		warnings = append(warnings, s.Tilde)
	}
	for _, file := range s.Files {
		warnings = append(warnings, file.Warnings()...)
	}
	return warnings
}

// Paths lists the files, whether or not they exist.
func (s Source) Paths() (paths []string) {
	for _, file := range s.Files {
		paths = append(paths, file.Path)
	}
	return paths
}
