package doctor

import (
	"errors"
	"io/fs"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/kubefile"
)

// pipedPath stands for a file's path when the kubeconfig came from standard input.
const pipedPath = "standard input"

// source is the kubeconfig to examine.
type source struct {
	files kubeconfig.List
	// err is why kubectl cannot load the files.
	err error
	// missing lists those of them that do not exist, which to kubectl are empty.
	missing []string
	// tilde explains a path that starts with a ~ that no shell expanded.
	tilde error
	// fromResource marks the output of a Kubeconfig resource, which is mended by its inputs.
	fromResource bool
}

// load reads the files that kubectl would.
func load(options Options) source {
	if options.Piped != nil {
		file, err := kubeconfig.Load(pipedPath, options.Piped)
		return source{files: kubeconfig.List{file}, err: err}
	}
	paths, err := kubefile.KubectlPaths(options.Kubeconfig)
	if err != nil {
		return source{err: err}
	}
	s := source{tilde: kubefile.TildeFault(options.Kubeconfig)}
	for _, path := range paths {
		data, err := kubefile.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			s.missing = append(s.missing, path)
		} else if err != nil {
			return source{err: err}
		}
		file, err := kubeconfig.Load(path, data)
		if err != nil {
			return source{err: err}
		}
		s.files = append(s.files, file)
	}
	return s
}

// warnings lists what kubectl lives with, though it is seldom meant.
func (s source) warnings() (warnings []error) {
	if s.tilde != nil {
		warnings = append(warnings, s.tilde)
	}
	for _, file := range s.files {
		warnings = append(warnings, file.Warnings()...)
	}
	return warnings
}

func (s source) paths() (paths []string) {
	for _, file := range s.files {
		paths = append(paths, file.Path)
	}
	return paths
}
