package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhichArgumentsAreTheCLIs(t *testing.T) {
	for line, want := range map[string]string{
		"":                "plugin",
		"127.0.0.1:40000": "plugin",
		"--logtostderr -v=9 --tracing file:trace [::1]:40000": "plugin",
		"version":                          "version",
		"--help":                           "--help",
		"--region eu-west-1 eks get-token": "--region eu-west-1 eks get-token",
		"--logtostderr -v=3 token -i a":    "token -i a",
	} {
		args := withoutEngineFlags(strings.Fields(line))
		got := strings.Join(args, " ")
		if fromEngine(args) {
			got = "plugin"
		}
		assert.Equal(t, want, got, line)
	}
}
