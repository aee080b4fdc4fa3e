// Command pulumi-resource-eksauth is the Pulumi plugin. Given a subcommand, it is the eksauth CLI.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/cli"
	"github.com/pulumieksauth/pulumi-eksauth/provider"
)

func main() {
	if args := withoutEngineFlags(os.Args[1:]); !fromEngine(args) {
		os.Exit(cli.Main(context.Background(), args, os.Stdin, os.Stdout, os.Stderr))
	}
	if err := provider.Serve(); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// withoutEngineFlags drops the logging flags that Pulumi puts first, under `pulumi plugin run` too.
func withoutEngineFlags(args []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		switch name, _, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "="); {
		case name == "logtostderr", name == "logflow", hasValue && (name == "v" || name == "tracing"):
			args = args[1:]
		case len(args) > 1 && (name == "v" || name == "tracing"):
			args = args[2:]
		default:
			return args
		}
	}
	return args
}

// fromEngine reports whether the arguments are the engine's address, or nothing, which is attach mode.
func fromEngine(args []string) bool {
	if len(args) != 1 {
		return len(args) == 0
	}
	_, _, err := net.SplitHostPort(args[0])
	return err == nil
}
