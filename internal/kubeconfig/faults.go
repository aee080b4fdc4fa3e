package kubeconfig

import (
	"maps"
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

// Faults lists what is wrong with the target.
func (t Target) Faults() problem.Fields {
	var faults problem.Fields
	ref, err := ParseClusterRef(t.ClusterName)
	if t.ClusterName == "" {
		faults.Add("clusterName", "is required", "give the cluster's name or ARN")
	} else {
		faults.AddError("clusterName", err)
	}
	if t.Region != "" {
		if err := CheckRegion(t.Region); err != nil {
			faults.AddError("region", err)
		} else if ref.Region != "" && ref.Region != t.Region {
			faults.Add("region", "contradicts the region in the cluster's ARN", "remove the region, or correct one of the two")
		}
	}
	if t.OutpostClusterID != "" && !isClusterName(t.OutpostClusterID) {
		faults.Add("outpostClusterId", "is not a cluster's id", "give the id that DescribeCluster reports for the local cluster")
	}
	return faults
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
	if err != nil || !isHost(parsed.Hostname()) || !slices.Contains([]string{"http", "https", "socks5"}, parsed.Scheme) {
		return problem.New("is not an http, https or socks5 URL",
			"use the form http://proxy.example.com:3128, and percent-encode any user and password")
	}
	return nil
}

// Faults lists what is wrong with the login, and every option that its authenticator cannot express.
func (l Login) Faults() problem.Fields {
	faults := l.Identity.Faults()
	if l.Authenticator != "" && !slices.Contains(Authenticators(), l.Authenticator) {
		faults.Add("authenticator", "is not an authenticator", "use "+quotedList(Authenticators()))
	} else {
		faults = append(faults, l.unexpressed()...)
	}
	if l.Command != "" {
		faults.AddError("command", checkProgram(l.Command))
	}
	for i, word := range l.Wrapper {
		if i == 0 {
			faults.AddError("wrapper", checkProgram(word))
		} else if strings.ContainsRune(word, 0) {
			faults.Add("wrapper", "has a NUL character, which no argument can hold", "remove it")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.Env)) {
		// A name that is not valid is not quoted: it is often NAME=secret.
		if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r == '=' || r == ' ' || unicode.IsControl(r) }) {
			faults.Add("env", `has a name that is empty, or has a space, "=" or a control character`, "map each variable's name to its value")
		} else if strings.ContainsRune(l.Env[name], 0) {
			faults.Add("env", "has a value with a NUL character, which no variable can hold", "remove it")
		}
	}
	if inEnv := l.Env["AWS_PROFILE"]; inEnv != "" && l.Profile != "" && inEnv != l.Profile {
		faults.Add("profile", "would override the other profile that AWS_PROFILE in env names", "remove one of the two")
	}
	if version := l.apiVersion(); version != ExecV1Beta1 && version != ExecV1 {
		faults.Add("execApiVersion", "is not a version that current clients speak", `use "v1beta1" or "v1"`)
	}
	if modes := InteractiveModes(); l.InteractiveMode != "" && !slices.Contains(modes, l.InteractiveMode) {
		faults.Add("interactiveMode", "is not a mode that client-go knows", "use "+quotedList(modes))
	}
	return faults
}

func (l Login) unexpressed() problem.Fields {
	var faults problem.Fields
	inputs := l.RoleOptions()
	if l.Profile != "" {
		inputs = append(inputs, "profile")
	}
	for _, input := range inputs {
		if l.Authenticator.Expresses(input) {
			continue
		}
		able := slices.DeleteFunc(Authenticators(), func(a Authenticator) bool { return !a.Expresses(input) })
		fix := "set authenticator to " + quotedList(able)
		if input == "profile" {
			fix = "put AWS_PROFILE in env (keys in the environment then win over it), or " + fix
		}
		faults.Add(input, "cannot be passed to "+l.Authenticator.Program()+", which has no flag for it", fix, "authenticator")
	}
	return faults
}

// checkProgram refuses what only a shell could run: client-go starts the program directly.
func checkProgram(text string) error {
	switch {
	case text == "" || text[0] == '-' || strings.TrimSpace(text) != text || strings.ContainsFunc(text, unicode.IsControl):
		return problem.New("is not a program's name or path", "give a name on PATH or a full path")
	case text[0] == '~':
		return problem.New(`starts with "~", which kubectl does not expand`, "give a name on PATH or a full path")
	case strings.Contains(text, " ") && !strings.ContainsAny(text, `/\`):
		return problem.New("is several words, but no shell splits it",
			`give the program alone, and put the words that go before it in wrapper, as in ["aws-vault", "exec", "ops", "--"]`)
	}
	return nil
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

// quotedList joins two or more choices as `"a", "b" or "c"`.
func quotedList[S ~string](choices []S) string {
	quoted := make([]string, len(choices))
	for i, choice := range choices {
		quoted[i] = `"` + string(choice) + `"`
	}
	last := len(quoted) - 1
	return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
}
