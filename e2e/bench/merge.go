package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/e2e/rig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awstest"
)

// benchMerge times update-kubeconfig, look-up and synced write included, and its refusal of input past the limits.
func benchMerge(b *bench) {
	aws := rig.StartAWS(b)
	// Two of the rig's certificates are about as long as one of EKS's, whose keys are RSA.
	ca := base64.StdEncoding.EncodeToString([]byte(rig.NewAuthority(b).PEM + rig.NewAuthority(b).PEM))
	arn := aws.PutCluster(awstest.Cluster{Name: "orchid", Endpoint: "https://0A1B2C.gr7.eu-west-1.eks.amazonaws.com", CA: ca})
	w := rig.NewWorld(b, aws, "eksauth", "aws")
	// enter has each run start from the same text.
	enter := func(name, text string, words ...string) (*entrant, string) {
		path := w.WriteFile("kubeconfig", "")
		words = append(words, "update-kubeconfig", "--name", "orchid", "--region", awstest.Region, "--kubeconfig", path)
		return &entrant{name: name, command: func() *exec.Cmd {
			w.WriteFile("kubeconfig", text)
			return w.Command(words[0], words[1:]...)
		}}, path
	}
	merger := func(name string, contexts, every int, words ...string) *entrant {
		text := manyContexts(contexts, ca)
		e, path := enter(fmt.Sprintf("%s, %d contexts (%d kB)", name, contexts, len(text)/1000), text, words...)
		e.every, e.check = every, func(rig.Output) error {
			merged, err := os.ReadFile(path)
			if err == nil && (!strings.Contains(string(merged), arn) || strings.Count(string(merged), "server: ") != contexts+1) {
				return errors.New("the file does not hold the old clusters and the new one")
			}
			return err
		}
		return e
	}
	small, large := merger("eksauth", 100, 1, "eksauth"), merger("eksauth", 1000, 1, "eksauth")
	peerSmall, peerLarge := merger("AWS CLI", 100, 8, "aws", "eks"), merger("AWS CLI", 1000, 8, "aws", "eks")
	b.race(40, small, peerSmall, large, peerLarge)
	b.atLeast("times faster than the AWS CLI, 100 contexts", peerSmall.median()/small.median(), 20)
	b.atLeast("times faster than the AWS CLI, 1,000 contexts", peerLarge.median()/large.median(), 20)
	b.atMost("growth in time, for 10 times the contexts", large.median()/small.median(), 10)

	var refusals []*entrant
	for _, input := range overLimit() {
		e, _ := enter("refusing "+input.name, input.text, "eksauth")
		e.exitCode, e.check = 1, func(output rig.Output) error {
			if !strings.Contains(output.Stderr, input.limit) {
				return fmt.Errorf("the error does not name the limit, %s", input.limit)
			}
			return nil
		}
		refusals = append(refusals, e)
	}
	b.race(5, refusals...)
	for _, e := range refusals {
		b.atMost("ms, "+e.name, e.median(), 1000)
		b.atMost("MB resident, "+e.name, b.peakMB(e), 200)
	}
}

// manyContexts returns a kubeconfig as the AWS CLI leaves it after so many clusters.
func manyContexts(count int, ca string) string {
	var clusters, contexts, users strings.Builder
	for i := range count {
		name := fmt.Sprintf("cluster-%04d", i)
		arn := awstest.Cluster{Name: name}.ARN()
		fmt.Fprintf(&clusters, "- cluster:\n    certificate-authority-data: %s\n    server: https://%032X.gr7.eu-west-1.eks.amazonaws.com\n  name: %s\n", ca, i, arn)
		fmt.Fprintf(&contexts, "- context:\n    cluster: %[1]s\n    user: %[1]s\n  name: %[1]s\n", arn)
		fmt.Fprintf(&users, "- name: %s\n  user:\n    exec:\n      apiVersion: client.authentication.k8s.io/v1beta1\n      args:\n", arn)
		for _, arg := range []string{"--region", awstest.Region, "eks", "get-token", "--cluster-name", name, "--output", "json"} {
			fmt.Fprintf(&users, "      - %s\n", arg)
		}
		users.WriteString("      command: aws\n")
	}
	return fmt.Sprintf("apiVersion: v1\nclusters:\n%scontexts:\n%scurrent-context: ''\nkind: Config\npreferences: {}\nusers:\n%s", &clusters, &contexts, &users)
}

type badInput struct{ name, limit, text string }

func overLimit() []badInput {
	const header = "apiVersion: v1\nkind: Config\n"
	aliases := "a0: &a0 [lol, lol, lol, lol, lol, lol, lol, lol]\n"
	for i := 1; i < 12; i++ {
		aliases += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 8))
	}
	// Small values cost a parser the most for their size, and a fault at the end is found last.
	filler := "filler:\n" + strings.Repeat("- xxxxx\n", 15<<20/8)
	deep := "deep: " + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "\n"
	return []badInput{
		{"64 MiB", "16 MiB", header + strings.Repeat("# padding padding padding paddi\n", 2<<20)},
		{"nesting 200 deep", "100", header + deep},
		{"that nesting after 15 MiB", "100", header + filler + deep},
		{"14 MiB of one-letter values", "2 million values", header + "filler: [" + strings.Repeat("a,", 7<<20) + "a]\n"},
		{"an alias bomb", "16 MiB", header + aliases},
		{"that bomb after 15 MiB", "16 MiB", header + filler + aliases},
	}
}
