package doctor_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
	"github.com/pulumieksauth/pulumi-eksauth/internal/doctor"
	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
)

func (w *world) addContext(name string, cluster kubeconfig.Cluster, user kubeconfig.User) {
	w.config.Clusters = append(w.config.Clusters, kubeconfig.NamedCluster{Name: name, Cluster: cluster})
	w.config.Users = append(w.config.Users, kubeconfig.NamedUser{Name: name, User: user})
	w.config.Contexts = append(w.config.Contexts, kubeconfig.NamedContext{Name: name, Context: kubeconfig.Context{Cluster: name, User: name}})
	w.entry, w.user = &w.config.Clusters[0].Cluster, &w.config.Users[0].User
}

// survey runs doctor --all, and holds its text and its progress to their rules.
func (w *world) survey() string {
	w.t.Helper()
	w.settle()
	var counts []int
	survey, err := doctor.RunAll(w.t.Context(), w.options, func(done, _ int) { counts = append(counts, done) })
	require.NoError(w.t, err)
	require.Len(w.t, counts, len(survey.Contexts)+1)
	assert.IsIncreasing(w.t, counts)

	var plain, coloured strings.Builder
	require.NoError(w.t, survey.WriteText(&plain, false))
	require.NoError(w.t, survey.WriteText(&coloured, true))
	assert.Equal(w.t, plain.String(), regexp.MustCompile("\x1b.*?m").ReplaceAllString(coloured.String(), ""))
	for _, line := range strings.Split(plain.String(), "\n") {
		assert.LessOrEqual(w.t, utf8.RuneCountInString(line), 120, line)
	}
	return plain.String()
}

// The race detector has the most to see here: many contexts read one document, and share entries, tools and a profile.
func TestAllGroupsManyContextsByCause(t *testing.T) {
	w := newWorld(t)
	w.write(".aws/credentials", "[admin]\n"+w.keys.INI())
	w.options.LookupProfile = "admin"
	w.program("kubectl", program{Stdout: `{"clientVersion": {"gitVersion": "v1.34.0"}}`})
	stale, gone, old := *w.entry, *w.entry, *w.user.Exec
	stale.CertificateAuthorityData, gone.Server, old.APIVersion = w.otherCA(), closedPort, authenticator.ExecV1Alpha1
	for i := range 20 {
		w.config.Contexts = append(w.config.Contexts, kubeconfig.NamedContext{Name: fmt.Sprint("shared-", i), Context: w.config.Contexts[0].Context})
		w.addContext(fmt.Sprint("stale-", i, strings.Repeat("-é", 4*i)), stale, *w.user)
		w.addContext(awstest.Cluster{Name: fmt.Sprint("gone-", i)}.ARN(), gone, *w.user)
		w.addContext(fmt.Sprint("old-", i), *w.entry, kubeconfig.User{Exec: &old})
	}
	w.addContext("minikube", *w.entry, kubeconfig.User{Token: "a-service-account"})

	text := w.survey()
	assert.Equal(t, []string{
		"fail  tls: the kubeconfig's CA does not trust the server (20 contexts)",
		"fail  endpoint: the cluster has been deleted, and sync did not write the context (20 contexts)",
		"fail  api-version: the exec block asks for client.authentication.k8s.io/v1alpha1, which kubectl dropped in 1.24 (20",
	}, regexp.MustCompile(`(?m)^(fail|warn).*`).FindAllString(text, -1))
	assert.Len(t, regexp.MustCompile(`(?m)^ok    \S+ +111122223333:user/ann$`).FindAllString(text, -1), 21)
	assert.Contains(t, text, "eksauth sync --prune")
	assert.NotContains(t, text, "minikube")
	assert.True(t, strings.HasSuffix(text, "\n81 EKS contexts: 21 ok, 0 with a warning, 60 failed (1 other context not examined)\n"), text)
}

func TestADeletedClusterNeedsProof(t *testing.T) {
	for want, plant := range map[string]func(w *world){
		`has been deleted => .* kubectl config delete-context arn:`: (*world).nameByARN,
		`it may have been deleted => .* aws eks list-clusters`:      func(*world) {},
		`no such host => check the name`:                            func(w *world) { w.cluster.Account = "444455556666"; w.nameByARN() },
	} {
		w := newWorld(t)
		w.offline(noSuchHost)
		plant(w)
		w.cluster.Name = ""
		assert.Regexp(t, `^fail endpoint: .*`+want, line(firstFault(w.examine())))
	}
}
