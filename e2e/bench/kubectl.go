package main

import (
	"encoding/json"
	"fmt"
	"os/exec"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
)

// benchKubectl shows how much of a whole kubectl call the token is. It has no target.
func benchKubectl(b *bench) {
	aws := rig.StartAWS(b)
	cluster := rig.StartCluster(b, aws, "orchid")
	w := tokenWorld(b, aws, "kubectl")
	ours, authenticator, awsCLI, viaPulumi := tokenPrograms()
	var entrants []*entrant
	for _, p := range []tokenProgram{ours, authenticator, viaPulumi, awsCLI} {
		args, err := json.Marshal(p.words[1:])
		b.must(err)
		path := w.WriteFile(p.words[0]+".yaml", fmt.Sprintf(`apiVersion: v1
kind: Config
current-context: c
clusters: [{name: c, cluster: {server: %q, certificate-authority-data: %q}}]
contexts: [{name: c, context: {cluster: c, user: c}}]
users: [{name: c, user: {exec: {apiVersion: client.authentication.k8s.io/v1beta1, command: %s, args: %s}}}]
`, cluster.Endpoint, cluster.CA.Base64(), p.words[0], args))
		entrants = append(entrants, &entrant{
			name: "kubectl get namespaces, with " + p.name, every: p.every(),
			command: func() *exec.Cmd { return w.Command("kubectl", "--kubeconfig", path, "get", "namespaces") },
		})
	}
	b.race(150, entrants...)
}
