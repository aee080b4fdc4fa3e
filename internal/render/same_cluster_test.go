package render

import (
	"encoding/base64"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhatProvesThatTwoClustersDiffer(t *testing.T) {
	const (
		orchid  = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"
		lily    = "https://9Z8Y7X.gr7.eu-west-1.eks.amazonaws.com"
		gateway = "https://k8s.example.com"
	)
	certificate, err := os.ReadFile("testdata/frozen-ca.crt")
	require.NoError(t, err)
	at := func(server, ca, signedName string) Destination {
		return Destination{Cluster{Server: server, CertificateAuthorityData: base64.StdEncoding.EncodeToString([]byte(ca))}, signedName}
	}
	tunnel := func(to Destination) Destination {
		to.Entry.Server, to.Entry.TLSServerName = "https://localhost:8443", to.Entry.Server[len("https://"):]
		return to
	}
	start := at(orchid, string(certificate), "orchid")
	for name, c := range map[string]struct {
		a, b Destination
		want Sameness
	}{
		"a new CA and name at one host":        {start, at(orchid+":443/", "new", "lily"), SameCluster},
		"another port of an EKS host":          {start, at(orchid+":8443", "new", "lily"), SameCluster},
		"the dual-stack host":                  {start, at("0a1b2c.gr7.eu-west-1.api.aws", "", "orchid"), SameCluster},
		"a tunnel":                             {start, tunnel(at(orchid, "", "orchid")), SameCluster},
		"an alias with a bundle":               {start, at(gateway, string(certificate)+string(certificate), "lily"), SameCluster},
		"a mistyped host with the right CA":    {start, at(lily, string(certificate), "orchid"), SameCluster},
		"another port of a DNS name":           {at(gateway, "a", "orchid"), at(gateway+":8443", "b", "orchid"), SameCluster},
		"two EKS hosts":                        {start, at(lily, "", "orchid"), DifferentClusters},
		"two EKS hosts by one tunnel":          {tunnel(start), tunnel(at(lily, "lily", "orchid")), DifferentClusters},
		"another CA and another name":          {start, at(gateway, "lily", "lily"), DifferentClusters},
		"two clusters behind one DNS name":     {at(gateway+":1", "a", "orchid"), at(gateway+":2", "b", "lily"), DifferentClusters},
		"a gateway with its own CA":            {start, at(gateway, "gateway", "orchid"), MaybeSameCluster},
		"another CA, and no name":              {start, at(gateway, "gateway", ""), MaybeSameCluster},
		"another name, and no CA":              {start, at(gateway, "", "lily"), MaybeSameCluster},
		"two ports of localhost, and one name": {at("localhost:1", "a", "orchid"), at("localhost:2", "b", "orchid"), MaybeSameCluster},
		"nothing known":                        {Destination{}, Destination{}, MaybeSameCluster},
	} {
		assert.Equal(t, c.want, CompareClusters(c.a, c.b), name)
		assert.Equal(t, c.want, CompareClusters(c.b, c.a), name+", reversed")
	}
}
