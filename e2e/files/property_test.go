package files_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig/claim"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
	"github.com/pulumieksauth/pulumi-eksauth/internal/repair"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomName returns text that YAML might take for something else.
func randomName(r *rand.Rand) string {
	return pick(r, "dev", "no", "1e3", "0o7", "null", "a: b", "# c", "Zoë 開発", "*x", "- y", "it's", `"q"`, "[z", "2024-01-01", "~",
		"arn:aws:eks:eu-west-1:111122223333:cluster/orchid", strings.Repeat("long words ", 12)+"end")
}

// randomFile returns a kubeconfig that client-go wrote, saved in one of the ways that people do.
func randomFile(t *testing.T, r *rand.Rand) string {
	config := api.NewConfig()
	for range r.IntN(5) {
		name := randomName(r)
		config.Clusters[name] = &api.Cluster{Server: pick(r, "https://"+orchidHost, "https://10.0.0.1"), CertificateAuthorityData: []byte(name)}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name, Namespace: pick(r, "", "apps")}
		config.AuthInfos[name] = pick(r,
			&api.AuthInfo{}, &api.AuthInfo{Token: "line\nbreak"},
			&api.AuthInfo{Exec: &api.ExecConfig{APIVersion: authenticator.ExecV1Beta1, Command: "gke-gcloud-auth-plugin", InstallHint: "one\ntwo\n"}},
			&api.AuthInfo{Exec: &api.ExecConfig{APIVersion: authenticator.ExecV1Alpha1, Command: "aws", Args: []string{"eks", "get-token", "--cluster-name", "orchid"}}})
		config.CurrentContext = name
	}
	data, err := clientcmd.Write(*config)
	require.NoError(t, err)
	text := string(data)
	switch r.IntN(4) {
	case 0:
		text = "# mine\n---\n" + strings.NewReplacer("\n- ", "\n\n# next\n- ", "\nusers:", "\nx-other: [1]\nusers: # people").Replace(text)
	case 1:
		compact := []byte(parseDocument(t, text).Root.JSON())
		var indented bytes.Buffer
		require.NoError(t, json.Indent(&indented, compact, "", pick(r, "\t", "    ")))
		text = pick(r, string(compact), indented.String()+"\n")
	}
	text = strings.ReplaceAll(pick(r, text, strings.TrimSuffix(text, "\n")), "\n", pick(r, "\n", "\r\n"))
	return pick(r, text, text, "\ufeff"+text, toUTF16(text, binary.LittleEndian))
}

func parseDocument(t *testing.T, text string) *kubeconfig.Document {
	t.Helper()
	doc, err := kubeconfig.ParseDocument([]byte(text))
	require.NoError(t, err, text)
	return doc
}

func saved(t *testing.T, doc *kubeconfig.Document) string {
	t.Helper()
	data, err := doc.Bytes()
	require.NoError(t, err)
	return string(data)
}

func TestMergeChangesNoOtherEntryAndRemoveGivesBackTheBytes(t *testing.T) {
	t.Parallel()
	for seed := range uint64(500) {
		r := rand.New(rand.NewPCG(seed, 1))
		original, name := randomFile(t, r), randomName(r)
		before := load(t, original)
		if before.Contexts[name] != nil {
			name += " too"
		}
		text, err := render.Settings{
			Target:     authenticator.Target{ClusterName: "123", Region: "eu-west-1"},
			Connection: render.Connection{Endpoint: orchidHost, CertificateAuthorityData: orchid.CA.PEM},
			Login:      authenticator.Login{Authenticator: pick(r, authenticator.Authenticators()...)},
			Names:      render.Names{ContextName: name, ClusterEntryName: name, UserName: name},
		}.Config().YAML()
		require.NoError(t, err)
		wanted := claim.Claim{Owner: claim.Owner{Stack: "p/s", ID: fmt.Sprint(seed)}, Entries: parseDocument(t, text)}

		doc := parseDocument(t, original)
		_, err = wanted.Apply(doc, name)
		require.NoError(t, err)
		merged := saved(t, doc)

		after, ours := load(t, merged), load(t, text)
		require.Equal(t, ours.Clusters[name], after.Clusters[name])
		require.Equal(t, ours.AuthInfos[name], after.AuthInfos[name])
		require.Contains(t, after.Contexts[name].Extensions, "eksauth")
		delete(after.Clusters, name)
		delete(after.Contexts, name)
		delete(after.AuthInfos, name)
		require.Equal(t, before, after, "seed %d", seed)

		doc = parseDocument(t, merged)
		wanted.Release(kubeconfig.List{{Document: doc}}, doc)
		require.Equal(t, original, saved(t, doc), "seed %d", seed)
	}
}

func TestRepairChangesOnlyEKSUsersAndOnlyOnce(t *testing.T) {
	t.Parallel()
	options := repair.Options{Region: "eu-west-1"}
	for seed := range uint64(500) {
		original := randomFile(t, rand.New(rand.NewPCG(seed, 2)))
		once, err := repair.Mend([]byte(original), options, time.Now())
		require.NoError(t, err, original)
		twice, err := repair.Mend(once.Data, options, time.Now())
		require.NoError(t, err)
		require.Equal(t, once.Data, twice.Data)

		want := load(t, original)
		for _, user := range want.AuthInfos {
			if user.Exec != nil && user.Exec.Command == "aws" {
				user.Exec.APIVersion, user.Exec.InteractiveMode = authenticator.ExecV1Beta1, api.IfAvailableExecInteractiveMode
				user.Exec.Args = strings.Fields("--region eu-west-1 eks get-token --cluster-name orchid --output json")
			}
		}
		require.Equal(t, want, load(t, string(once.Data)), "seed %d", seed)
	}
}
