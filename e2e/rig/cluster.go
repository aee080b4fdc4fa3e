package rig

import (
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"

	authentication "k8s.io/api/authentication/v1"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// Cluster is a real kube-apiserver and etcd that accept EKS tokens. It has no nodes.
type Cluster struct {
	*Access
	Name, ARN string
	// Endpoint is https://127.0.0.1:port, and Alias the same server as https://localhost:port.
	Endpoint, Alias string
	CA              *Authority

	admin      *http.Client
	adminToken string
}

// StartCluster starts a cluster and registers it with the stand-in, in its default account and region.
// Its certificate is also good for any other host names given.
func StartCluster(tb TB, aws *AWS, name string, hostNames ...string) *Cluster {
	tb.Helper()
	ports := freePorts(tb, 3)
	c := &Cluster{
		Access:   &Access{aws: aws, clusterName: name, rules: map[string]*authentication.UserInfo{}},
		Name:     name,
		Endpoint: "https://127.0.0.1:" + ports[0], Alias: "https://localhost:" + ports[0],
		CA: NewAuthority(tb), adminToken: rand.Text(),
	}
	c.ARN = aws.PutCluster(c.Record())
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(c.CA.PEM))
	c.admin = &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}

	webhook := httptest.NewServer(c.Access)
	tb.Cleanup(webhook.Close)
	dir := tb.TempDir()
	file := func(name, content string) string {
		must(tb, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return filepath.Join(dir, name)
	}
	certificate, key := c.CA.Issue(tb, hostNames...)
	keyFile := file("key.pem", key)
	etcd, peer := "http://127.0.0.1:"+ports[1], "http://127.0.0.1:"+ports[2]
	startDaemon(tb, dir, "etcd", "--data-dir", filepath.Join(dir, "data"), "--unsafe-no-fsync",
		"--listen-client-urls", etcd, "--advertise-client-urls", etcd,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer)
	exited := startDaemon(tb, dir, "kube-apiserver", "--etcd-servers", etcd, "--secure-port", ports[0],
		"--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none",
		"--tls-cert-file", file("cert.pem", certificate), "--tls-private-key-file", keyFile,
		"--service-account-key-file", keyFile, "--service-account-signing-key-file", keyFile,
		"--service-account-issuer=https://localhost", "--service-cluster-ip-range=10.96.0.0/24",
		"--authorization-mode=RBAC", "--token-auth-file", file("tokens.csv", c.adminToken+",rig,rig,system:masters\n"),
		"--authentication-token-webhook-version=v1", "--authentication-token-webhook-config-file", file("webhook.json", fmt.Sprintf(
			`{"apiVersion": "v1", "kind": "Config", "current-context": "w", "clusters": [{"name": "w", "cluster": {"server": %q}}],
			"contexts": [{"name": "w", "context": {"cluster": "w"}}]}`, webhook.URL)),
		// By default an answer is cached for two minutes, which would outlast a change of access.
		"--authentication-token-webhook-cache-ttl=0s",
		// With no controller manager to clear its finalizers, a delete would hang.
		"--enable-garbage-collector=false")

	deadline := time.After(3 * time.Minute)
	for c.get("/readyz", nil) != http.StatusOK || c.get("/api/v1/namespaces/default", nil) != http.StatusOK {
		select {
		case <-time.After(200 * time.Millisecond):
			continue
		case <-exited:
		case <-deadline:
		}
		log, _ := os.ReadFile(filepath.Join(dir, "kube-apiserver.log"))
		tb.Fatalf("kube-apiserver did not become ready:\n%s", log[max(0, len(log)-4000):])
	}
	return c
}

// Record returns the cluster as the stand-in first knows it, for a test to change and put back.
func (c *Cluster) Record() awstest.Cluster {
	return awstest.Cluster{Name: c.Name, Endpoint: c.Endpoint, CA: c.CA.Base64()}
}

// UID returns the UID of a ConfigMap in the default namespace, or "" if there is none.
func (c *Cluster) UID(tb TB, configMap string) string {
	tb.Helper()
	return c.UIDIn(tb, "default", configMap)
}

// UIDIn is UID for any namespace.
func (c *Cluster) UIDIn(tb TB, namespace, configMap string) string {
	tb.Helper()
	var object struct{ Metadata struct{ UID string } }
	if status := c.get("/api/v1/namespaces/"+namespace+"/configmaps/"+configMap, &object); status != http.StatusOK && status != http.StatusNotFound {
		tb.Fatalf("reading ConfigMap %s: status %d", configMap, status)
	}
	return object.Metadata.UID
}

// get reads a path as an administrator, and returns the status, or 0 if there was no good answer.
func (c *Cluster) get(path string, into any) int {
	request, err := http.NewRequest(http.MethodGet, c.Endpoint+path, nil)
	if err != nil {
		return 0
	}
	request.Header.Set("Authorization", "Bearer "+c.adminToken)
	response, err := c.admin.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	if into != nil && response.StatusCode == http.StatusOK && json.NewDecoder(response.Body).Decode(into) != nil {
		return 0
	}
	return response.StatusCode
}

// freePorts picks ports below those that the system hands out by itself. A daemon takes a moment to start, and one of
// Pulumi's many plugins could otherwise be given its port in that time.
func freePorts(tb TB, count int) (ports []string) {
	tb.Helper()
	const lowest, highest, mostTries = 12000, 32767, 100
	for tries := 1; len(ports) < count; tries++ {
		port := strconv.Itoa(lowest + mathrand.N(highest-lowest))
		listener, err := net.Listen("tcp", "127.0.0.1:"+port)
		if err == nil {
			defer listener.Close()
			ports = append(ports, port)
		} else if tries >= mostTries {
			must(tb, err)
		}
	}
	return ports
}

// startDaemon runs a tool until cleanup, logging into dir. The channel closes when it exits.
func startDaemon(tb TB, dir, tool string, args ...string) <-chan struct{} {
	tb.Helper()
	log, err := os.Create(filepath.Join(dir, tool+".log"))
	must(tb, err)
	defer log.Close()
	command := exec.Command(Tool(tb, tool), args...)
	command.Env, command.Dir, command.Stdout, command.Stderr = []string{}, dir, log, log
	must(tb, command.Start())
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = command.Wait() // It ends by being killed.
	}()
	tb.Cleanup(func() {
		_ = command.Process.Kill()
		<-exited
	})
	return exited
}
