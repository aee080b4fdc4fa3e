// Package browser opens a web page. It reads BROWSER as the AWS CLI does, which is by Python's webbrowser module.
package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsprofile"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

// Open tries each command in BROWSER and then the system's, until one exits with success. It fails if none does.
//
// A browser may run for as long as its window is open, so Open also returns when ctx ends, and leaves it running.
func Open(ctx context.Context, address string) error {
	// The device flow's address comes from the network, and the system would open a file or a program too.
	if !strings.HasPrefix(address, "https://") && !strings.HasPrefix(address, "http://") {
		return errors.New("the address is not that of a web page")
	}
	commands, failures := userCommands(os.Getenv("BROWSER"), address)
	named := len(commands)
	for i, command := range append(commands, systemCommands(address)...) {
		exited, err := child.Launch(command[0], command[1:]...)
		if err == nil {
			select {
			case err = <-exited:
			case <-ctx.Done():
			}
		}
		switch {
		case err == nil:
			return nil
		case !errors.Is(err, exec.ErrNotFound) && !errors.Is(err, os.ErrNotExist):
			failures = append(failures, fmt.Sprintf("%q failed (%v)", command[0], err))
		case i <= named: // Of the system's, only the usual one is worth naming.
			failures = append(failures, fmt.Sprintf("%q was not found", command[0]))
		}
	}
	return errors.New(strings.Join(failures, ", "))
}

// userCommands reads a list like PATH. An item that holds %s is a command line, and any other names a program.
func userCommands(list, address string) (commands [][]string, faults []string) {
	for item := range strings.SplitSeq(list, string(filepath.ListSeparator)) {
		if !strings.Contains(item, "%s") {
			if item != "" {
				commands = append(commands, []string{item, address})
			}
			continue
		}
		words, err := awsprofile.SplitPOSIX(item)
		if err != nil {
			faults = append(faults, "in BROWSER "+err.Error())
			continue
		}
		if last := len(words) - 1; words[last] == "&" {
			words = words[:last]
		}
		for i := 1; i < len(words); i++ {
			words[i] = strings.ReplaceAll(words[i], "%s", address)
		}
		commands = append(commands, words)
	}
	return commands, faults
}

func systemCommands(address string) [][]string {
	// Unlike cmd.exe, this hands an address with "&" on whole.
	windows := func(folder string) []string {
		return []string{folder + "rundll32.exe", "url.dll,FileProtocolHandler", address}
	}
	desktop := [][]string{{"xdg-open", address}, {"gio", "open", "--", address}, {"x-www-browser", address}}
	switch wslview := []string{"wslview", address}; {
	case runtime.GOOS == "darwin":
		return [][]string{{"open", address}}
	case runtime.GOOS == "windows":
		return [][]string{windows("")}
	case underWSL():
		return slices.Concat([][]string{wslview, windows(""), windows("/mnt/c/Windows/System32/")}, desktop)
	default:
		return append(desktop, wslview)
	}
}

// underWSL asks the kernel too, since sudo and ssh drop the variables.
func underWSL() bool {
	release, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return os.Getenv("WSL_DISTRO_NAME")+os.Getenv("WSL_INTEROP") != "" || strings.Contains(strings.ToLower(string(release)), "microsoft")
}
