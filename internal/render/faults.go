package render

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
)

// Faults lists every given setting that is wrong. It does not ask for an endpoint, a CA or a
// region, as the caller may still find those elsewhere.
func (s Settings) Faults() problem.Fields {
	return slices.Concat(s.Target.Faults(), s.Connection.Faults(), s.Login.Faults(), s.Names.Faults())
}

// Faults lists what is wrong with the connection.
func (c Connection) Faults() problem.Fields {
	var faults problem.Fields
	if c.Endpoint != "" {
		_, err := ParseEndpoint(c.Endpoint)
		faults.AddError("endpoint", err)
	}
	if c.CertificateAuthorityData != "" {
		_, err := ParseAuthority(c.CertificateAuthorityData)
		faults.AddError("certificateAuthorityData", err)
		if c.SystemTrust {
			faults.Add("systemTrust", "would leave out the certificateAuthorityData that is also given", "remove one of the two")
		}
	}
	if c.ConnectVia != "" {
		if _, err := ParseEndpoint(c.ConnectVia); err != nil {
			faults.Add("connectVia", err.Error(), "use the form https://localhost:8443")
		}
	}
	if c.TLSServerName != "" && !isHost(c.TLSServerName) {
		faults.Add("tlsServerName", "is not a host name", "give the name on the server's certificate, with no scheme or port")
	}
	if c.ProxyURL != "" {
		faults.AddError("proxyUrl", CheckProxyURL(c.ProxyURL))
	}
	return faults
}

// CheckProxyURL refuses a proxy that client-go cannot use. Its error never quotes the URL.
func CheckProxyURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || !isHost(parsed.Hostname()) || !IsProxyScheme(parsed.Scheme) {
		return problem.New("is not an http, https or socks5 URL",
			"use the form http://proxy.example.com:3128, and percent-encode any user and password")
	}
	return nil
}

// IsProxyScheme reports whether client-go can use a proxy with that scheme.
func IsProxyScheme(scheme string) bool {
	return scheme == "http" || scheme == "https" || scheme == "socks5"
}

// Faults lists what is wrong with the names.
func (n Names) Faults() problem.Fields {
	var faults problem.Fields
	check := func(path, name string) {
		if strings.ContainsFunc(name, unicode.IsControl) {
			faults.Add(path, "has a line break or another control character", "remove it")
		}
	}
	check("contextName", n.ContextName)
	check("clusterEntryName", n.ClusterEntryName)
	check("userName", n.UserName)
	return faults
}
