package render

import (
	"net"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/ascii"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Endpoint is the address of an API server.
type Endpoint struct {
	// URL is the address as it was spelled, with https:// added if it had no scheme.
	URL string
	// Host is the host as it was spelled, with no port.
	Host string

	normal string
}

// ParseEndpoint parses an API server's address. Its errors never quote the address.
func ParseEndpoint(text string) (Endpoint, error) {
	const form = "use the form https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com"
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	parsed, err := url.Parse(text)
	switch {
	case strings.ContainsFunc(text, unicode.IsSpace):
		return Endpoint{}, problem.New("has a space or a line break in it", form)
	case err != nil || !isHost(parsed.Hostname()) || strings.HasSuffix(parsed.Host, ":"):
		return Endpoint{}, problem.New("is not the address of an API server", form)
	case parsed.Scheme != "https":
		return Endpoint{}, problem.New("does not use https, so a token would not travel safely", form)
	case parsed.User != nil || strings.ContainsAny(text, "?#"):
		return Endpoint{}, problem.New("has a user, a query or a fragment", form)
	}
	port := 443
	if parsed.Port() != "" {
		if port, err = strconv.Atoi(parsed.Port()); err != nil || port < 1 || port > 65535 {
			return Endpoint{}, problem.New("has a port outside 1 to 65535", form)
		}
	}
	address := net.JoinHostPort(normalHost(parsed.Hostname()), strconv.Itoa(port))
	return Endpoint{
		URL:    text,
		Host:   parsed.Hostname(),
		normal: strings.TrimSuffix(address, ":443") + strings.TrimRight(parsed.EscapedPath(), "/"),
	}, nil
}

func isHost(text string) bool {
	if net.ParseIP(text) != nil {
		return true
	}
	for label := range strings.SplitSeq(strings.TrimSuffix(text, "."), ".") {
		if !ascii.MadeOf(label, ascii.Alphanumeric+"-_") || label[0] == '-' {
			return false
		}
	}
	return true
}

func normalHost(host string) string {
	if ip := net.ParseIP(host); ip != nil {
		return ip.String()
	}
	return strings.ToLower(strings.TrimSuffix(host, "."))
}

// Identifier is equal for all spellings of one endpoint, and for nothing else.
//
// Its format is frozen. Users give it to the Kubernetes provider as clusterIdentifier, which
// replaces every workload when the value changes.
func (e Endpoint) Identifier() string {
	return "eksauth:" + e.normal
}

// SameEndpoint reports whether two texts are spellings of one valid endpoint.
func SameEndpoint(a, b string) bool {
	first, errFirst := ParseEndpoint(a)
	second, errSecond := ParseEndpoint(b)
	return errFirst == nil && errSecond == nil && first.normal == second.normal
}

// Region returns the region in an EKS host name, or "" for any other host.
func (e Endpoint) Region() string {
	for _, domain := range []string{
		".eks.amazonaws.com", ".eks.amazonaws.com.cn", ".eks.amazonaws.eu",
		".api.aws", ".api.amazonwebservices.com.cn", ".api.amazonwebservices.eu", // IPv6 clusters
	} {
		if front, ok := strings.CutSuffix(normalHost(e.Host), domain); ok {
			if region := front[strings.LastIndex(front, ".")+1:]; awsname.CheckRegion(region) == nil {
				return region
			}
		}
	}
	return ""
}
