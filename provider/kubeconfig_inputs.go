package provider

import (
	"context"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/pulumieksauth/pulumi-eksauth/internal/kubeconfig"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/signer"
)

// kubeconfigArgs is what the Kubeconfig resource and getKubeconfig both take.
type kubeconfigArgs struct {
	kubeconfig.Settings
	LookupRoleARN string `json:"lookupRoleArn"`
}

type kubeconfigInputs struct {
	kubeconfigArgs
	FollowCARotation bool `json:"followCaRotation"`
	WaitUntilReady   bool `json:"waitUntilReady"`
	// LookedUpARN is not the user's: Check records which cluster the look-up found.
	LookedUpARN string `json:"lookedUpArn"`
}

const (
	lookedUpARN = "lookedUpArn"
	caData      = "certificateAuthorityData"
)

// settle does all that needs no call: it marks credentials secret, fills in the region, and finds
// every fault.
func (a *awsAccess) settle(in values[kubeconfigInputs]) (values[kubeconfigInputs], problem.Fields) {
	in, faults := withRegion(markCredentials(in), a.config())
	faults = append(faults, in.V.Faults()...)
	if in.V.LookupRoleARN != "" {
		_, err := signer.ParseRole(in.V.LookupRoleARN)
		faults.AddError("lookupRoleArn", err)
	}
	if ref, err := kubeconfig.ParseClusterRef(in.V.ClusterName); err == nil && ref.ARN == "" && needsLookup(in) && in.V.ChoosesCredentials() {
		faults.Add("clusterName", "cannot be looked up safely: wrapper or env chooses the credentials, so the account is not known here",
			"give the cluster's ARN as clusterName, or give endpoint and certificateAuthorityData", "systemTrust")
	}
	return in, in.faults(faults)
}

// markCredentials makes secret the inputs that hold a credential, even where they are also faulty.
func markCredentials(in values[kubeconfigInputs]) values[kubeconfigInputs] {
	for name, isCredential := range map[string]bool{
		"proxyUrl":   kubeconfig.HasPassword(in.V.ProxyURL),
		"endpoint":   kubeconfig.HasPassword(in.V.Endpoint),
		"connectVia": kubeconfig.HasPassword(in.V.ConnectVia),
		caData:       kubeconfig.HasPrivateKey(in.V.CertificateAuthorityData),
	} {
		if isCredential {
			in = in.withSecret(name)
		}
	}
	// These two are read item by item, as one unknown item keeps the whole of them out of V.
	if env := in.raw.Get("env"); env.IsMap() {
		items := env.AsMap().AsMap()
		for name, item := range items {
			value, _ := plain(item).(string)
			items[name] = item.WithSecret(item.Secret() || kubeconfig.IsSecretVariable(name, value))
			if assignsSecret(name) {
				env = env.WithSecret(true)
			}
		}
		in = in.with("env", property.WithGoValue(env, items))
	}
	if wrapper := in.raw.Get("wrapper"); wrapper.IsArray() {
		for _, item := range wrapper.AsArray().All {
			if item.IsString() && assignsSecret(item.AsString()) {
				in = in.withSecret("wrapper")
			}
		}
	}
	return in
}

func assignsSecret(word string) bool {
	name, value, assigns := strings.Cut(word, "=")
	return assigns && kubeconfig.IsSecretVariable(name, value)
}

// warnOfRegion warns when the region is at odds with the endpoint's host. That can be meant: a
// cluster accepts tokens signed for any region of its partition.
func warnOfRegion(ctx context.Context, in values[kubeconfigInputs]) {
	endpoint, _ := kubeconfig.ParseEndpoint(in.V.Endpoint)
	if inHost := endpoint.Region(); inHost != "" && in.V.Region != "" && inHost != in.V.Region {
		if in.secret("endpoint") {
			inHost = "another region"
		}
		warn(ctx, "tokens will be signed for the region %s, but the endpoint's host names %s. "+
			"Unless that is meant, correct region or the cluster's ARN", in.V.Region, inHost)
	}
}
