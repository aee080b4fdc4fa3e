package kubeconfig

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
)

// IsEKS reports whether anything in a context's entries points to EKS: a host, an ARN as a name, or the way to sign in.
func (s Selection) IsEKS() bool {
	return cmp.Or(s.Cluster.Value.HostRegion(), awsname.ClusterRegion(s.Cluster.Name), awsname.ClusterRegion(s.Context.Name)) != "" ||
		SignsForEKS(s.User.Value)
}

// SignsForEKS reports whether the user has an EKS token, or an exec block that seems to get one.
func SignsForEKS(u User) bool {
	if u.Exec != nil {
		if _, err := authenticator.ParseExec(*u.Exec); !errors.Is(err, authenticator.ErrNotEKS) {
			return true
		}
	}
	return strings.HasPrefix(u.Token, bearer.Prefix)
}
