// Package reader_test gives generated kubeconfigs to doctor, update-kubeconfig and repair, with client-go's loader as the
// judge of what each file means. No address in a kubeconfig is dialled, and no exec block is run.
package reader_test

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/cli"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/repair"
)

const files = 3000

// desk is a folder to save kubeconfigs in, beside the CA that some of them name.
type desk struct {
	t         *testing.T
	folder    string
	cert, key string
}

func newDesk(t *testing.T) desk {
	private := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{IsCA: true, BasicConstraintsValid: true, NotAfter: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)}
	cert, err := x509.CreateCertificate(rand.NewChaCha8([32]byte{}), template, template, private.Public(), private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	certPEM, keyPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})
	d := desk{t, t.TempDir(), base64.StdEncoding.EncodeToString(certPEM), base64.StdEncoding.EncodeToString(keyPEM)}
	d.save("ca.pem", certPEM)
	return d
}

func (d desk) author(seed uint64) author {
	return author{rand.New(rand.NewPCG(seed, 12)), d.cert, d.cert, d.key}
}

func (d desk) save(name string, data []byte) string {
	path := filepath.Join(d.folder, name)
	require.NoError(d.t, os.WriteFile(path, data, 0o600))
	return path
}

// requireSeen makes sure that the generator reaches each outcome often.
func requireSeen(t *testing.T, seen map[string]int, least int, outcomes ...string) {
	t.Log(seen)
	for _, outcome := range outcomes {
		require.GreaterOrEqual(t, seen[outcome], least, outcome)
	}
}

// use returns client-go's verdict on the current context.
func use(config *api.Config) error {
	context := config.Contexts[config.CurrentContext]
	if context == nil || config.AuthInfos[context.AuthInfo] == nil {
		return errors.New("there is nobody to sign in as") // kubectl would prompt for a password.
	}
	if exec := config.AuthInfos[context.AuthInfo].Exec; exec != nil { // These two have a check of their own, api-version.
		exec.APIVersion, exec.InteractiveMode = "any", api.NeverExecInteractiveMode
	}
	_, err := clientcmd.NewNonInteractiveClientConfig(*config, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	return err
}

func TestDoctorFailsConfigExactlyWhenClientGoDoes(t *testing.T) {
	d, seen := newDesk(t), map[string]int{}
	awstest.New(t).Isolate(t)
	t.Setenv("PATH", t.TempDir())
	var offline doctor.Options
	offline.Network.Dial = func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("offline") }
	for seed := range uint64(files + files/3) {
		texts := [][]byte{d.author(seed).file()}
		if seed >= files {
			texts = d.author(seed).list()
		}
		var paths []string
		for i, text := range texts {
			paths = append(paths, d.save(fmt.Sprint("config", i), text))
		}
		t.Setenv("KUBECONFIG", strings.Join(paths, string(filepath.ListSeparator)))
		report, err := doctor.Run(t.Context(), offline)
		require.NoError(t, err)
		check := report.Checks[0]

		config, err := (&clientcmd.ClientConfigLoadingRules{Precedence: paths}).Load()
		outcome := "not loaded"
		if err != nil {
			assert.Regexp(t, `config\d: line \d+: `, check.Detail, "seed %d", seed)
		} else if outcome, err = "not usable", use(config); err == nil {
			outcome = "usable, " + string(check.Status)
		}
		seen[outcome]++
		assert.Equal(t, err != nil, check.Status == doctor.Fail, "seed %d\nclient-go: %v\ndoctor: %s\n%s", seed, err, check.Detail, texts)
	}
	requireSeen(t, seen, 100, "not loaded", "not usable", "usable, ok", "usable, warn")
}

// entriesOf returns what decides where each context leads and who signs.
func entriesOf(config *api.Config) api.Config {
	for _, cluster := range config.Clusters {
		cluster.CertificateAuthorityData = append([]byte(nil), cluster.CertificateAuthorityData...)
	}
	return api.Config{Clusters: config.Clusters, Contexts: config.Contexts, AuthInfos: config.AuthInfos, CurrentContext: config.CurrentContext}
}

// requireReadAlike holds our reading of data to client-go's, and reports whether it loads.
func requireReadAlike(t *testing.T, data []byte) bool {
	theirs, theirErr := clientcmd.Load(data)
	file, err := kubeconfig.Load("", data)
	require.Equal(t, theirErr == nil, err == nil, "client-go: %v\nwe: %v\n%q", theirErr, err, data)
	if err != nil {
		return false
	}
	config, _ := file.Document.Config()
	plain, err := config.JSON()
	require.NoError(t, err)
	ours, err := clientcmd.Load([]byte(plain))
	require.NoError(t, err, plain)
	want, err := clientcmd.Write(entriesOf(theirs))
	require.NoError(t, err)
	got, err := clientcmd.Write(entriesOf(ours))
	require.NoError(t, err)
	blanks := strings.NewReplacer(": []", ": null")
	require.Equal(t, blanks.Replace(string(want)), blanks.Replace(string(got)), "%q", data)
	return true
}

func TestEachFileMeansWhatItDoesToClientGo(t *testing.T) {
	d, seen := newDesk(t), map[string]int{}
	for seed := range uint64(files) {
		seen[fmt.Sprint(requireReadAlike(t, d.author(seed).file()))]++
	}
	requireSeen(t, seen, files/5, "true", "false")
}

// The reasons for which an edit may refuse a file that kubectl loads. A merge adds to the three lists, and repair edits
// inside their entries too.
const (
	mergeRefusal  = `line \d+: (a second YAML document|repeats the key (clusters|contexts|users) )`
	repairRefusal = `line \d+: (a second YAML document|repeats the key)`
)

func TestAMergeLeavesEveryOtherContextAsItWas(t *testing.T) {
	d, seen, aws := newDesk(t), map[string]int{}, awstest.New(t)
	aws.Isolate(t)
	awstest.Setenv(t, aws.AddUser(awstest.User{Name: "dev"}).Env()...)
	const endpoint = "https://FEED.gr7.eu-west-1.eks.amazonaws.com"
	arn := aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: endpoint, CA: d.cert})
	for seed := range uint64(files) {
		data := d.author(seed).file()
		path := d.save("config", data)
		var stderr strings.Builder
		code := cli.Main(t.Context(), []string{"update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--kubeconfig", path}, nil, io.Discard, &stderr)
		merged, err := os.ReadFile(path)
		require.NoError(t, err)
		about := fmt.Sprintf("seed %d: %s\n%s", seed, &stderr, data)

		before, errBefore := clientcmd.Load(data)
		after, errAfter := clientcmd.Load(merged)
		switch {
		case code != 0:
			require.Equal(t, data, merged, about)
			require.Regexp(t, `line \d+: `, stderr.String(), about)
			if seen["refused"]++; errBefore == nil {
				seen["refused, though it loads"]++
				assert.Regexp(t, mergeRefusal, stderr.String(), about)
			}
		case errBefore != nil:
			seen["merged, though it does not load"]++
			require.Equal(t, errAfter != nil, strings.Contains(stderr.String(), "kubectl cannot load"), about)
		default:
			seen["merged"]++
			require.NoError(t, errAfter, about)
			require.NotContains(t, stderr.String(), "kubectl cannot load", about)
			require.Equal(t, arn, after.CurrentContext, about)
			require.Equal(t, endpoint, after.Clusters[after.Contexts[arn].Cluster].Server, about)
			require.NoError(t, clientcmd.ConfirmUsable(*after, arn), about)
			delete(after.Clusters, arn)
			delete(after.Contexts, arn)
			delete(after.AuthInfos, arn)
			after.CurrentContext = before.CurrentContext
			require.Equal(t, before, after, about)
		}
	}
	requireSeen(t, seen, 20, "merged", "refused", "refused, though it loads", "merged, though it does not load")
}

func TestRepairGivesAFileThatLoadsOrSaysWhyNot(t *testing.T) {
	d, seen := newDesk(t), map[string]int{}
	for seed := range uint64(files) {
		data := d.author(seed).file()
		before, errBefore := clientcmd.Load(data)
		result, err := repair.Mend(data, repair.Options{Region: awstest.Region}, time.Now())
		about := fmt.Sprintf("seed %d: %v %v\n%s", seed, err, result.Warnings, data)
		if err != nil {
			if seen["refused"]++; errBefore == nil {
				assert.Regexp(t, repairRefusal, err.Error(), about)
			}
			continue
		}
		again, err := repair.Mend(result.Data, repair.Options{Region: awstest.Region}, time.Now())
		require.NoError(t, err, about)
		require.Empty(t, again.Changes, about)

		after, errAfter := clientcmd.Load(result.Data)
		require.Equal(t, errAfter != nil, strings.Contains(fmt.Sprint(result.Warnings), "kubectl cannot load"), about)
		switch {
		case errAfter != nil:
			require.Error(t, errBefore, about)
			seen["named"]++
		case errBefore != nil:
			seen["made to load"]++
		default:
			seen["loaded before"]++
			for name, user := range before.AuthInfos {
				user.Exec = cmp.Or(after.AuthInfos[name].Exec, user.Exec)
			}
			require.Equal(t, before, after, about)
		}
	}
	requireSeen(t, seen, 20, "refused", "named", "made to load", "loaded before")
}
