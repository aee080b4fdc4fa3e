package kubeconfig

import (
	"cmp"
	"errors"
	"strings"

	"github.com/pulumieksauth/pulumi-eksauth/internal/authenticator"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/token/bearer"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// IsEKS reports whether anything in a context's entries points to EKS: a host, an ARN as a name, or the way to sign in.
func (s Selection) IsEKS() bool {
	return s.Region() != "" || SignsForEKS(s.User.Value)
}

// Region returns the region of the context's cluster, or "" if nothing in its entries tells. It goes by the cluster
// entry, and failing that by an ARN that the exec block signs for or that the context or the user is named by.
// A --region in the exec block does not count: that says where tokens are signed, and not where the cluster is.
func (s Selection) Region() string {
	signedFor := authenticator.ReadBlock(s.User.Value.Exec).ClusterName
	return cmp.Or(render.ClusterRegion(s.Cluster.Name, s.Cluster.Value),
		awsname.ClusterRegion(signedFor), awsname.ClusterRegion(s.Context.Name), awsname.ClusterRegion(s.User.Name))
}

// LikelyRegion is Region, or failing that the region that the exec block signs for. It serves to ask EKS about the
// cluster, or to suggest a command, but it proves nothing.
func (s Selection) LikelyRegion() string {
	return cmp.Or(s.Region(), authenticator.ReadBlock(s.User.Value.Exec).SigningRegion())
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
