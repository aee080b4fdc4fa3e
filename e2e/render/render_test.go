// Package render_test has client-go, which the shipped module must not depend on, read what we write.
package render_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// awkward is text that YAML or JSON could take for something else.
var awkward = []string{
	"a", "no", "Y", "off", "null", "~", "true", "1", "0x1F", "1_000", "1e3", ".inf", "12:30", "2001-01-01", "<<", "=", "-", "--", "---", "...",
	": ", ":", " #", "'", `"`, `\`, "{", "]", ",", "&a", "*a", "!!str", "|", ">", "%", "@", "`", "?", " ", "\t", "\n", "\r\n", "\nusers: []",
	"é", "日本", "😀", "\u0085", "\u00a0", "\u2028", "\ufeff", "\uffff", "\x7f", "\x1b", "<&>", strings.Repeat("long text ", 150),
}

func TestClientGoReadsBackEveryValueAsGiven(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() string {
		return pick(awkward...) + pick("", "", pick(awkward...)) + pick("", "", pick(awkward...))
	}
	sometimes := func(value string) string { return pick("", "", value) }
	authority := rig.NewAuthority(t)

	accepted := 0
	for range 4000 {
		var s render.Settings
		s.ClusterName, s.Region = pick("orchid", "123", "no", "1e3", "0x1F", "1_000"), "eu-west-1"
		s.Endpoint, s.CertificateAuthorityData = "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", pick(authority.PEM, authority.Base64())
		s.TLSServerName, s.ProxyURL = sometimes(pick("no", "127.0.0.1", "::1")), sometimes("socks5://me:a%20b@[::1]:1080")
		s.Authenticator = authenticator.Authenticators()[random.IntN(4)]
		s.Profile, s.Command, s.ExecAPIVersion = sometimes(text()), sometimes(text()), sometimes("v1")
		s.ContextName, s.ClusterEntryName, s.UserName = sometimes(text()), sometimes(text()), sometimes(text())
		s.Wrapper, s.Env = []string{"env", text(), text()}, map[string]string{pick("A", "1", "no", "<<"): text()}
		if len(s.Faults()) > 0 {
			continue
		}
		accepted++

		config := s.Config()
		for _, render := range []func() (string, error){config.YAML, config.JSON} {
			document, err := render()
			require.NoError(t, err)
			loaded, err := clientcmd.Load([]byte(document))
			require.NoError(t, err, document)
			require.NoError(t, clientcmd.Validate(*loaded), document)
			require.Equal(t, []int{1, 1, 1}, []int{len(loaded.Clusters), len(loaded.Contexts), len(loaded.AuthInfos)})

			context := loaded.Contexts[loaded.CurrentContext]
			cluster, exec := loaded.Clusters[context.Cluster], loaded.AuthInfos[context.AuthInfo].Exec
			env := map[string]string{}
			for _, variable := range exec.Env {
				env[variable.Name] = variable.Value
			}
			require.Subset(t, env, s.Env, document)
			require.Equal(t, s.Wrapper, append([]string{exec.Command}, exec.Args[:2]...), document)
			nameFlag := map[bool]string{false: "--cluster-name", true: "-i"}[slices.Contains(exec.Args[3:], "token")]
			require.Equal(t, s.ClusterName, valueOf(nameFlag, exec.Args[3:]), document)
			require.Equal(t, authority.PEM, string(cluster.CertificateAuthorityData))
			for _, pair := range [][2]string{
				{s.Endpoint, cluster.Server}, {s.TLSServerName, cluster.TLSServerName}, {s.ProxyURL, cluster.ProxyURL}, {s.Command, exec.Args[2]},
				{s.ContextName, loaded.CurrentContext}, {s.ClusterEntryName, context.Cluster}, {s.UserName, context.AuthInfo},
				{s.Profile, valueOf("--profile", exec.Args[3:])},
			} {
				if pair[0] != "" {
					require.Equal(t, pair[0], pair[1], document)
				}
			}
		}
	}
	require.Greater(t, accepted, 1000)
}

// valueOf returns a flag's value, be it the next word or joined to the flag.
func valueOf(flag string, args []string) string {
	for i, word := range args {
		if word == flag {
			return args[i+1]
		}
		if value, isJoined := strings.CutPrefix(word, flag+"="); isJoined {
			return value
		}
	}
	return ""
}
