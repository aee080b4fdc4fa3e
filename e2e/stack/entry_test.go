package stack_test

import (
	"encoding/base64"
	"encoding/pem"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
)

// entry is what a cluster entry means, however it is spelled.
type entry struct {
	server, tlsName, proxy string
	certificates           []string
}

// entryIn returns the cluster entry of a stack output, as client-go reads it.
func entryIn(t *testing.T, kubeconfig any) entry {
	t.Helper()
	config, err := clientcmd.Load([]byte(kubeconfig.(string)))
	require.NoError(t, err)
	cluster := config.Clusters[config.Contexts[config.CurrentContext].Cluster]
	return entry{strings.TrimSuffix(cluster.Server, "/"), cluster.TLSServerName, cluster.ProxyURL, certificatesIn(cluster.CertificateAuthorityData)}
}

// entryAskedFor returns the cluster entry that inputs with an endpoint and a CA ask for.
func entryAskedFor(t *testing.T, in inputs) entry {
	t.Helper()
	in = in.known()
	text := func(name string) string {
		if hidden, ok := in[name].(secret); ok {
			return string(hidden)
		}
		plain, _ := in[name].(string)
		return plain
	}
	ca, err := base64.StdEncoding.DecodeString(text(caData))
	if err != nil {
		ca = []byte(text(caData))
	}
	asked := entry{strings.TrimSuffix(text("endpoint"), "/"), text("tlsServerName"), text("proxyUrl"), certificatesIn(ca)}
	if via := text("connectVia"); via != "" {
		endpoint, err := url.Parse(asked.server)
		require.NoError(t, err)
		asked.server = via
		if asked.tlsName == "" {
			asked.tlsName = endpoint.Hostname()
		}
	}
	return asked
}

func certificatesIn(bundle []byte) (certificates []string) {
	for block, rest := pem.Decode(bundle); block != nil; block, rest = pem.Decode(rest) {
		certificates = append(certificates, base64.StdEncoding.EncodeToString(block.Bytes))
	}
	slices.Sort(certificates)
	return certificates
}
