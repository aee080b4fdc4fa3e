package audit

import (
	"net"
	"reflect"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// sameCluster reports whether two entries are for one cluster, by its host or a shared CA certificate, or why that cannot be told.
func sameCluster(a, b kubeconfig.Cluster) (bool, *doubt) {
	addressA, addressB := address(a), address(b)
	caA, _ := render.ParseAuthority(a.CertificateAuthorityData)
	caB, _ := render.ParseAuthority(b.CertificateAuthorityData)
	switch {
	case sameHost(addressA, addressB), caA.Overlaps(caB):
		return true, nil
	case a.CertificateAuthorityData != "" && b.CertificateAuthorityData != "":
		return a.CertificateAuthorityData == b.CertificateAuthorityData, nil
	case isEKSHost(addressA) && isEKSHost(addressB):
		return false, nil
	}
	return false, &doubt{"the addresses differ, but one may be an alias, and there are not two CAs to compare", compareByHand}
}

// address returns where the cluster is. Behind a tunnel, that is the name that its certificate is checked against.
func address(c kubeconfig.Cluster) string {
	if isEKSHost(c.TLSServerName) {
		return c.TLSServerName
	}
	return c.Server
}

func isEKSHost(address string) bool { return render.RegionOfHost(address) != "" }

// sameHost disregards the port, but for an IP address or localhost, where each port can be a tunnel to another cluster.
func sameHost(a, b string) bool {
	if a == b || render.SameEndpoint(a, b) {
		return true
	}
	first, errFirst := render.ParseEndpoint(a)
	second, errSecond := render.ParseEndpoint(b)
	return errFirst == nil && errSecond == nil && render.SameEndpoint(first.Host, second.Host) &&
		net.ParseIP(first.Host) == nil && !strings.EqualFold(first.Host, "localhost")
}

// changedKeys returns the keys, as a kubeconfig spells them, whose values differ between two entries.
func changedKeys(a, b kubeconfig.Cluster) (keys []string) {
	for field, value := range reflect.ValueOf(a).Fields() {
		if !reflect.DeepEqual(value.Interface(), reflect.ValueOf(b).FieldByIndex(field.Index).Interface()) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(keys, key)
		}
	}
	return keys
}
