// Package configfile adds sections to the end of the AWS config file. It changes no byte that is there.
package configfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/privatefile"
)

const lockPatience = 30 * time.Second

// Result says what became of each section.
type Result struct {
	// Added holds the sections that the file lacked, and Present those that it had already.
	Added, Present []Section
	// Skipped has an error for each other section: its name is taken by a different one, or it cannot be written.
	Skipped []error
}

// Plan returns what Add would do, and writes nothing.
func Plan(files awsprofile.Files, sections ...Section) (Result, error) {
	// A file that cannot be read may hold any of the sections.
	if err := files.Skipped(); err != nil {
		return Result{}, err
	}
	type key struct{ kind, name string }
	inFiles, planned := map[key]bool{}, map[key]bool{}
	// A profile in the credentials file counts: SSO settings under its name would change who it signs as.
	for kind, names := range map[string][]string{profileKind: files.ProfileNames(), sessionKind: files.SSOSessionNames()} {
		for _, name := range names {
			inFiles[key{kind, name}] = true
		}
	}
	var result Result
	for _, s := range sections {
		k := key{s.kind, s.Name}
		if planned[k] {
			continue
		}
		planned[k] = true
		list, err := &result.Added, s.check()
		if inFiles[k] {
			list, err = &result.Present, s.compare(files)
		}
		if err != nil {
			result.Skipped = append(result.Skipped, err)
		} else {
			*list = append(*list, s)
		}
	}
	return result, nil
}

// Add appends the sections that files lack to the config file, which it makes if need be. It appends all or none.
func Add(ctx context.Context, files awsprofile.Files, sections ...Section) (Result, error) {
	result, err := Plan(files, sections...)
	if err != nil || len(result.Added) == 0 {
		return result, err
	}
	// The AWS CLI refuses a file that has a heading twice, so the file is read again under a lock.
	path := files.Config.Path
	lockPath := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".eksauth-lock")
	unlock, heldByAnother := privatefile.Lock(ctx, lockPath, lockPatience)
	defer unlock()
	if ctx.Err() != nil {
		return Result{}, ctx.Err()
	} else if heldByAnother {
		return Result{}, problem.New("another eksauth is still adding to "+path, "run this again when it has finished")
	}
	if files, err = awsprofile.Read(path, files.Credentials.Path); err != nil {
		return Result{}, err
	}
	if result, err = Plan(files, sections...); err != nil || len(result.Added) == 0 {
		return result, err
	}
	if err := appendSections(path, result.Added); err != nil {
		return Result{}, cannotAppend(path, err)
	}
	return result, nil
}

// CheckWritable fails if Add could not write to the file, so that a command can stop before it asks for a person's time.
func CheckWritable(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) {
		return cannotAppend(path, privatefile.CheckWritable(path))
	} else if err == nil {
		defer file.Close()
		_, err = readText(file)
	}
	return cannotAppend(path, err)
}

func cannotAppend(path string, err error) error {
	if err == nil {
		return nil
	}
	return problem.WithHint(fmt.Errorf("adding to %s: %w", path, err), "%s",
		cmp.Or(problem.Hint(err), "check that the disk has room and that you can write to the file, or name another in AWS_CONFIG_FILE"))
}

// appendSections writes in place, which keeps the file's links, owner and mode.
func appendSections(path string, sections []Section) error {
	file, err := privatefile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := readText(file)
	if err != nil {
		return err
	}
	addition := textAfter(old, sections)
	if len(old)+len(addition) > awsprofile.MaxFileBytes {
		return problem.New("it would pass the limit of 16 MiB", "add fewer profiles")
	}
	if _, err = file.WriteString(addition); err == nil {
		err = file.Sync()
	}
	if err != nil { // Half a profile could sign as someone else.
		return errors.Join(err, file.Truncate(int64(len(old))))
	}
	return nil
}

// readText reads the file to its end, and fails if UTF-8 text cannot follow, or would be lost.
func readText(file *os.File) ([]byte, error) {
	if info, err := file.Stat(); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, problem.New("it is not a plain file", "name a file in AWS_CONFIG_FILE, or unset that variable")
	}
	if err := privatefile.CheckMount(privatefile.RealPath(file.Name())); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, awsprofile.MaxFileBytes+1))
	if err == nil && (bytes.HasPrefix(text, []byte("\xff\xfe")) || bytes.HasPrefix(text, []byte("\xfe\xff"))) {
		err = problem.New("it is saved as UTF-16, which the AWS CLI cannot read", "save it as UTF-8")
	}
	return text, err
}

// textAfter returns the sections as they are to follow old: each after a blank line, and with old's line ends.
func textAfter(old []byte, sections []Section) string {
	var text strings.Builder
	if len(old) > 0 && !bytes.HasSuffix(old, []byte("\n")) {
		text.WriteString("\n")
	}
	for i, s := range sections {
		if i > 0 || len(old) > 0 {
			text.WriteString("\n")
		}
		text.WriteString(s.text())
	}
	if bytes.Contains(old, []byte("\r\n")) {
		return strings.ReplaceAll(text.String(), "\n", "\r\n")
	}
	return text.String()
}
