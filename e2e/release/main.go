// Command release writes the files of one release. `make dist` runs it, with tsc and npm on PATH.
//
// The same source, version and tool versions give the same bytes in any folder, at any time.
package main

import (
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/blang/semver"
)

const (
	module = "github.com/pulumieksauth/pulumi-eksauth"
	plugin = "pulumi-resource-eksauth"
	cli    = "eksauth"
)

type release struct {
	root, version, downloadURL string
	// stage holds work in progress, and done the finished files.
	stage, done string
}

func main() {
	var r release
	flag.StringVar(&r.root, "root", "", "the checkout")
	flag.StringVar(&r.version, "version", "", "the release's version")
	flag.StringVar(&r.downloadURL, "download-url", "", "the pluginDownloadURL of a published release")
	platforms := flag.String("platforms", "", "os/arch pairs, with spaces or commas between")
	out := flag.String("out", "dist", "the folder to write, relative to the checkout")
	flag.Parse()
	if !filepath.IsAbs(*out) {
		*out = filepath.Join(r.root, *out)
	}
	r.version = strings.TrimPrefix(r.version, "v")
	if err := r.write(*out, strings.Fields(strings.ReplaceAll(*platforms, ",", " "))); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r *release) check(platforms []string) error {
	// npm drops build metadata, so the SDK would ask for another plugin version than was built.
	if parsed, err := semver.Parse(r.version); err != nil || len(parsed.Build) > 0 {
		return fmt.Errorf("VERSION %q is not a version: run make dist VERSION=1.2.3, or VERSION=1.2.3-rc.1", r.version)
	}
	if len(platforms) == 0 {
		return errors.New("PLATFORMS is empty: leave it out, or give one such as linux/amd64")
	}
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		if !slices.Contains([]string{"linux", "darwin", "windows"}, system) || !slices.Contains([]string{"amd64", "arm64"}, arch) {
			return fmt.Errorf("PLATFORMS has %q: use linux, darwin or windows with amd64 or arm64, as in linux/amd64", platform)
		}
	}
	return nil
}

func (r *release) write(out string, platforms []string) (err error) {
	if err := r.check(platforms); err != nil {
		return err
	}
	// The stage is inside the checkout so that tsc finds node_modules.
	if err := os.MkdirAll(filepath.Join(r.root, "bin"), 0o755); err != nil {
		return err
	}
	if r.stage, err = os.MkdirTemp(filepath.Join(r.root, "bin"), "release-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.stage)
	r.done = filepath.Join(r.stage, "done")
	if err := os.Mkdir(r.done, 0o755); err != nil {
		return err
	}

	if err := r.packSDK(); err != nil {
		return err
	}
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		if err := r.packPrograms(system, arch); err != nil {
			return err
		}
	}
	return r.deliver(out)
}

// packSDK generates the TypeScript SDK afresh, so that it asks for this release's plugin.
func (r *release) packSDK() error {
	sdk := filepath.Join(r.stage, "sdk")
	source, compiled := filepath.Join(sdk, "nodejs"), filepath.Join(sdk, "nodejs", "bin")
	for _, words := range [][]string{
		{"go", "-C", "e2e/tools/pulumi", "run", "./gensdk", "-schema", filepath.Join(r.root, "schema.json"),
			"-out", sdk, "-version", r.version, "-download-url", r.downloadURL},
		// The maps would point at sources that the package does not hold.
		{"tsc", "--project", source, "--sourceMap", "false", "--declarationMap", "false"},
		{"cp", filepath.Join(source, "package.json"), filepath.Join(source, "README.md"), "LICENSE", compiled},
		{"npm", "pack", compiled, "--offline", "--ignore-scripts", "--loglevel=error", "--pack-destination", r.done},
	} {
		if err := r.run(nil, words...); err != nil {
			return err
		}
	}
	return nil
}

func (r *release) packPrograms(system, arch string) error {
	fmt.Fprintf(os.Stderr, "building %s/%s\n", system, arch)
	programs := filepath.Join(r.stage, system+"-"+arch) + string(filepath.Separator)
	// The machine's own Go settings must not reach the binaries.
	env := []string{"GOOS=" + system, "GOARCH=" + arch, "CGO_ENABLED=0", "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off"}
	stamps := fmt.Sprintf("-s -w -X %[1]s/internal/version.stamped=%[2]s -X %[1]s/provider.downloadURL=%[3]s", module, r.version, r.downloadURL)
	if err := r.run(env, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags", stamps, "-o", programs, "./cmd/..."); err != nil {
		return err
	}
	for _, program := range []string{plugin, cli} {
		file, extension, pack := program, ".tar.gz", tarGz
		if system == "windows" {
			file += ".exe"
		}
		// Pulumi takes only .tar.gz, and only under this name.
		if system == "windows" && program == cli {
			extension, pack = ".zip", zipped
		}
		name := fmt.Sprintf("%s-v%s-%s-%s%s", program, r.version, system, arch, extension)
		members := []member{{filepath.Join(programs, file), 0o755}, {filepath.Join(r.root, "LICENSE"), 0o644}}
		if err := writeArchive(filepath.Join(r.done, name), pack, members); err != nil {
			return err
		}
	}
	return nil
}

// deliver puts the finished files and their checksums in out, in place of any earlier release's.
func (r *release) deliver(out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	earlier, err := os.ReadDir(out)
	if err != nil {
		return err
	}
	for _, file := range earlier {
		if isReleaseFile(file.Name()) {
			if err := os.Remove(filepath.Join(out, file.Name())); err != nil {
				return err
			}
		}
	}
	files, err := os.ReadDir(r.done)
	if err != nil {
		return err
	}
	var sums []byte
	for _, file := range files {
		content, err := os.ReadFile(filepath.Join(r.done, file.Name()))
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, file.Name()), content, 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), file.Name())
	}
	fmt.Fprintf(os.Stderr, "wrote %d files and checksums.txt to %s\n", len(files), out)
	return os.WriteFile(filepath.Join(out, "checksums.txt"), sums, 0o644)
}

func isReleaseFile(name string) bool {
	return slices.ContainsFunc([]string{plugin + "-v*.tar.gz", cli + "-v*.tar.gz", cli + "-v*.zip", "*-" + cli + "-*.tgz"}, func(pattern string) bool {
		matched, _ := filepath.Match(pattern, name) // The patterns are well formed.
		return matched
	})
}

func (r *release) run(env []string, words ...string) error {
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = r.root, append(os.Environ(), env...), os.Stderr, os.Stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("%s: %w", command, err)
	}
	return nil
}
