package ekstoken_test

import (
	"context"
	"fmt"
	"log"

	"github.com/pulumieksauth/pulumi-eksauth/ekstoken"
)

// docs/guides/other-tools.md has a whole program for client-go.
func ExampleSource_Token() {
	source, err := ekstoken.NewSource(ekstoken.Options{
		ClusterName: "orchid",
		Region:      "eu-west-1",
		RoleARN:     "arn:aws:iam::111122223333:role/deployer",
	})
	if err != nil {
		log.Fatal(err)
	}
	token, err := source.Token(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("the token is good until", token.Expires)
}
