package awscreds_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awscreds"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/identity"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// helper says what this test binary does when it is run as a credential_process. It stands in for a script, which
// Windows could not run.
type helper struct {
	// PIN, if set, must be typed on stdin.
	PIN string
	// Socket, if set, is dialled, and the helper goes on only when the other end closes it.
	Socket string
	// Stdout has its variables expanded.
	Stdout, Stderr string
	Endless        bool
}

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "helper" {
		syscall.Exit(runHelper(os.Args[2], os.Args[3:])) // os.Exit takes a second under the race detector.
	}
	m.Run()
}

func runHelper(script string, args []string) (exitCode int) {
	var h helper
	data, _ := os.ReadFile(script)
	log, err := os.OpenFile(script+".log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil || json.Unmarshal(data, &h) != nil {
		return 2
	}
	_, _ = fmt.Fprintf(log, "%q\n", args)
	if h.PIN != "" {
		if typed, _ := io.ReadAll(os.Stdin); string(typed) != h.PIN {
			return 1
		}
	}
	if h.Socket != "" {
		if conn, err := net.Dial("tcp", h.Socket); err == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	}
	for h.Endless {
		if _, err := fmt.Print(strings.Repeat("y\n", 4096)); err != nil {
			return 1 // Wine cannot kill a tree of processes, so below cmd.exe this must end by itself.
		}
	}
	fmt.Fprint(os.Stderr, h.Stderr)
	fmt.Println(os.ExpandEnv(h.Stdout))
	return 0
}

// helperLine returns the command line that runs h.
func (w *world) helperLine(h helper) string {
	self, err := os.Executable()
	require.NoError(w.t, err)
	script, err := json.Marshal(h)
	require.NoError(w.t, err)
	return `"` + self + `" helper "` + w.write("key tools/script", string(script)) + `"`
}

func (w *world) process(h helper) { w.config("[default]\ncredential_process = " + w.helperLine(h)) }

// helperRuns returns the arguments of each run of the helper.
func (w *world) helperRuns() []string {
	log, _ := os.ReadFile(filepath.Join(w.home, "key tools", "script.log"))
	return strings.FieldsFunc(string(log), func(r rune) bool { return r == '\n' })
}

func answer(keys awstest.Keys) string {
	text := fmt.Sprintf(`{"Version": 1, "AccessKeyId": %q, "SecretAccessKey": %q, "SessionToken": %q`, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken)
	if !keys.Expires.IsZero() {
		text += fmt.Sprintf(`, "Expiration": %q`, keys.Expires.Format(time.RFC3339))
	}
	return text + "}"
}

func TestCredentialProcess(t *testing.T) {
	w := newWorld(t)
	w.process(helper{Stderr: "note\n", Stdout: answer(w.alice)})
	var stderr strings.Builder
	assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{Stderr: &stderr}))
	assert.Equal(t, "note\n", stderr.String())
	assert.Empty(t, cached(t))

	// The same command line now answers as someone else, so the role is assumed again.
	w.signer(role(deployer))
	w.process(helper{Stdout: answer(w.bob)})
	w.signer(role(deployer))
	assert.Equal(t, w.bob.ARN, w.Calls("AssumeRole")[1].Caller)

	w.process(helper{PIN: "42", Stdout: answer(w.bob)})
	assert.Equal(t, w.bob.ARN, w.signer(awscreds.Options{OpenTerminal: terminal(strings.NewReader("42"), io.Discard)}))
	assert.Contains(t, w.failure(awscreds.Options{}), `credential_process of profile "default" failed: exit status 1`)

	w.process(helper{Stdout: "Welcome\n" + answer(w.alice)})
	assert.Contains(t, w.failure(awscreds.Options{}), "its output is not JSON")

	w.process(helper{Endless: true})
	assert.Contains(t, w.failure(awscreds.Options{}), "printed over 1 MiB")

	w.config("[default]\ncredential_process = C:/Ren\xe9/keys.exe")
	assert.Contains(t, w.failure(awscreds.Options{}), "line 2 is not UTF-8 text")
}

func TestAQuotedArgumentReachesTheProcessWhole(t *testing.T) {
	w := newWorld(t)
	w.config("[default]\ncredential_process = " + w.helperLine(helper{Stdout: answer(w.alice)}) + ` "two words" "a&b"`)
	for _, rules := range []identity.Rules{identity.SDKRules, identity.CLIRules} {
		assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{Rules: rules}))
	}
	assert.Equal(t, []string{`["two words" "a&b"]`, `["two words" "a&b"]`}, w.helperRuns())
}

func TestOnlyTokenRunsTheProcessInAShell(t *testing.T) {
	w := newWorld(t)
	assignment := "PASSWORD=hunter2 "
	if runtime.GOOS == "windows" {
		assignment = "set PASSWORD=hunter2&& "
	}
	w.config("[default]\ncredential_process = " + assignment + w.helperLine(helper{Stdout: answer(w.alice)}))
	assert.Equal(t, w.alice.ARN, w.signer(awscreds.Options{Rules: identity.SDKRules}))
	text := w.failure(awscreds.Options{})
	assert.Contains(t, text, "no shell expands")
	assert.NotContains(t, text, "hunter2")
}

// heldHelper makes the profile's helper wait. accept returns a connection to its next run, which goes on when that is closed.
func (w *world) heldHelper(keys awstest.Keys) (accept func() net.Conn) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w.t, err)
	w.t.Cleanup(func() { _ = listener.Close() })
	w.process(helper{Socket: listener.Addr().String(), Stdout: answer(keys)})
	return func() net.Conn {
		conn, err := listener.Accept()
		require.NoError(w.t, err)
		w.t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
}

func TestCancelEndsAProcessUnderLoadConfigAndFailsNoOtherCaller(t *testing.T) {
	w := newWorld(t)
	accept := w.heldHelper(w.alice)
	cfg, err := awscreds.LoadConfig(t.Context(), awscreds.Options{Rules: identity.CLIRules})
	require.NoError(t, err)

	var callers sync.WaitGroup
	ctx, cancel := context.WithCancel(t.Context())
	callers.Go(func() {
		_, err := cfg.Credentials.Retrieve(ctx)
		assert.ErrorIs(t, err, context.Canceled)
		assert.Empty(t, problem.CauseOf(err))
	})
	first := accept()
	for range 5 {
		callers.Go(func() {
			creds, err := cfg.Credentials.Retrieve(t.Context())
			assert.NoError(t, err)
			assert.Equal(t, w.alice.AccessKeyID, creds.AccessKeyID)
		})
	}
	cancel()
	require.NoError(t, first.SetDeadline(time.Now().Add(time.Minute)))
	_, err = first.Read(make([]byte, 1))
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded, "the helper still runs")

	require.NoError(t, accept().Close())
	callers.Wait()
	assert.Len(t, w.helperRuns(), 2, "the other callers share one run")
}

func TestLoadConfigFetchesAgainOnlyNearTheEnd(t *testing.T) {
	for lifetime, runs := range map[time.Duration]int{time.Hour: 1, awscreds.ExpiryMargin - time.Second: 2} {
		w := newWorld(t)
		w.process(helper{Stdout: answer(w.AddSession(ci, "job", lifetime))})
		cfg, err := awscreds.LoadConfig(t.Context(), awscreds.Options{})
		require.NoError(t, err)
		for range 2 {
			_, err = cfg.Credentials.Retrieve(t.Context())
			require.NoError(t, err)
		}
		assert.Len(t, w.helperRuns(), runs)
	}
}

func TestAProcessCountsAsAWaitForAPerson(t *testing.T) {
	w := newWorld(t)
	w.process(helper{Stdout: answer(w.alice)})
	var seen []int
	opts := role(deployer)
	opts.WaitingForPerson = func() func() {
		note := func() { seen = append(seen, len(w.helperRuns()), w.Count("AssumeRole")) }
		note()
		return note
	}
	w.signer(opts)
	assert.Equal(t, []int{0, 0, 1, 0}, seen, "the wait covers the helper's run, and no call to AWS")
}

func TestAHelpersCredentialsAreCachedOnlyIfAskedForAndExpiring(t *testing.T) {
	asked := awscreds.Options{CacheProcess: true}
	for name, tc := range map[string]struct {
		opts    awscreds.Options
		expires bool
		runs    int
	}{
		"asked for":     {opts: asked, expires: true, runs: 1},
		"not asked for": {expires: true, runs: 2},
		"no expiry":     {opts: asked, runs: 2},
		"no cache":      {opts: awscreds.Options{CacheProcess: true, NoCache: true}, expires: true, runs: 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			keys := w.AddSession(ci, "vault", time.Hour)
			if !tc.expires {
				keys.Expires = time.Time{}
			}
			w.process(helper{Stdout: answer(keys)})
			for range 2 {
				assert.Equal(t, keys.ARN, w.signer(tc.opts))
			}
			assert.Len(t, w.helperRuns(), tc.runs)
			assert.Len(t, cached(t), 2-tc.runs)
		})
	}
}

func TestACachedHelperRunsAgainWhenWhatItIsGivenChanges(t *testing.T) {
	w := newWorld(t)
	view, admin := w.AddSession(ci, "view", time.Hour), w.AddSession(deployer, "admin", time.Hour)
	config := "[default]\ncredential_process = " + w.helperLine(helper{Stdout: "$VAULT_ANSWER"})
	opts, runs := awscreds.Options{CacheProcess: true}, 0
	missesThenHits := func(what string, want awstest.Keys) {
		t.Helper()
		for shell := range 2 {
			w.env(fmt.Sprint("SHLVL=", shell), fmt.Sprint("KUBERNETES_EXEC_INFO=", shell))
			assert.Equal(t, want.ARN, w.signer(opts), what)
		}
		runs++
		require.Len(t, w.helperRuns(), runs, what)
	}
	w.config(config)
	w.env("VAULT_ANSWER=" + answer(view))
	missesThenHits("the first", view)
	w.env("VAULT_ANSWER=" + answer(admin))
	missesThenHits("a variable", admin)
	opts.Env = map[string]string{"VAULT_ANSWER": answer(view), "OTHER": "1"}
	missesThenHits("a block's variable", view)
	w.config(config + "\nvault_role = other")
	missesThenHits("a setting that only the helper reads", view)

	w.config(config + " keys.json")
	for _, folder := range []string{"a", "b"} {
		t.Chdir(filepath.Dir(w.write(folder+"/keys.json", "")))
		missesThenHits("a relative path, in folder "+folder, view)
	}
	_, err := awscreds.ClearCache()
	require.NoError(t, err)
	missesThenHits("a cleared cache", view)

	view.SessionToken += " "
	opts.Env["VAULT_ANSWER"] = answer(view)
	assert.Contains(t, w.failure(opts), "there is a space")
	assert.Len(t, cached(t), 1, "what cannot sign is not kept")
}

func TestCallersOfACachedHelperShareOneRun(t *testing.T) {
	w := newWorld(t)
	accept := w.heldHelper(w.AddSession(ci, "vault", time.Hour))
	var callers sync.WaitGroup
	for range 5 {
		callers.Go(func() {
			_, err := awscreds.Retrieve(t.Context(), awscreds.Options{CacheProcess: true})
			assert.NoError(t, err)
		})
	}
	require.NoError(t, accept().Close())
	callers.Wait()
	assert.Len(t, w.helperRuns(), 1)
}
