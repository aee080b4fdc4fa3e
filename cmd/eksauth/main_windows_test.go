package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/windows"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/system/child"
)

func TestWindowsScripts(t *testing.T) {
	runScripts(t, "testdata/windows", commands{"install": install, "ansi": ansi, "hold": hold, "cluster": cluster, "paste": paste})
}

// install PROGRAM FOLDER copies one of the scripts' programs into a folder.
func install(ts *testscript.TestScript, _ bool, args []string) {
	path, err := exec.LookPath(args[0])
	ts.Check(err)
	program, err := os.ReadFile(path)
	ts.Check(err)
	ts.Check(os.MkdirAll(ts.MkAbs(args[1]), 0o700))
	ts.Check(os.WriteFile(filepath.Join(ts.MkAbs(args[1]), filepath.Base(path)), program, 0o700))
}

// ansi FILE saves each é of a file as the western ANSI code page has it.
func ansi(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(ts.ReadFile(args[0]), "é", "\xe9")), 0o600))
}

// hold FILE keeps a file open for a second, and lets others only read it, as .NET's readers do.
func hold(ts *testscript.TestScript, _ bool, args []string) {
	handle, err := windows.CreateFile(windows.StringToUTF16Ptr(ts.MkAbs(args[0])), windows.GENERIC_READ, windows.FILE_SHARE_READ, nil, windows.OPEN_EXISTING, 0, 0)
	ts.Check(err)
	time.AfterFunc(time.Second, func() { _ = windows.CloseHandle(handle) })
}

// cluster CA-FILE registers the cluster orchid, at a closed port.
func cluster(ts *testscript.TestScript, _ bool, args []string) {
	standIn(ts).PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://127.0.0.1:1", CA: ts.ReadFile(args[0])})
}

// paste PATTERN [THEN] gives cmd.exe the part of stdout that matches, and then another command in the same window.
func paste(ts *testscript.TestScript, _ bool, args []string) {
	line := regexp.MustCompile(args[0]).FindString(ts.ReadFile("stdout"))
	if line == "" {
		ts.Fatalf("stdout has no such command")
	}
	lines := append([]string{"@echo off", `cd /d "` + ts.MkAbs(".") + `"`, line}, append(args[1:], "exit /b 0")...)
	ts.Check(os.WriteFile(ts.MkAbs("pasted.cmd"), []byte(strings.Join(lines, "\r\n")+"\r\n"), 0o600))
	out, err := child.RunAttachedInShell(context.Background(), `"`+ts.MkAbs("pasted.cmd")+`"`, ts.Value("environ").([]string), nil, ts.Stderr())
	_, _ = ts.Stdout().Write(out)
	ts.Check(err)
}
