package provider

import (
	"cmp"
	"fmt"
	"os"

	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/pulumieksauth/pulumi-eksauth/internal/aws/awsname"
	"github.com/pulumieksauth/pulumi-eksauth/internal/problem"
	"github.com/pulumieksauth/pulumi-eksauth/internal/render"
)

// withRegion fills in a missing region from the cluster's ARN, the endpoint's host or the provider's configuration, in
// that order. If it meets a source that is not known yet, it leaves the region out.
func withRegion[T any](in values[T], config values[providerConfig]) (values[T], problem.Fields) {
	name, source := in.text("clusterName"), "endpoint"
	if awsname.ClusterRegion(name) != "" {
		source = "clusterName"
	}
	if in.given("region") || in.unknown("clusterName", source) {
		return in, nil
	}
	if region := render.ClusterRegion(name, render.Cluster{Server: in.text("endpoint")}); region != "" {
		return in.withText("region", region, in.secret(source)), nil
	}
	if config.given("region") {
		return in.with("region", config.raw.Get("region")), nil
	}
	fix := "set region here or in the provider's configuration, or give the cluster's ARN as clusterName"
	if ambient := cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")); awsname.CheckRegion(ambient) == nil {
		fix += fmt.Sprintf(" (this machine's environment says %q, which is not used because the next machine's may differ)", ambient)
	}
	return in, problem.Fields{{Path: "region", Cause: "is not given, and nothing else names it", Fix: fix}}
}

// partitionOf returns the partition that the AWS SDK puts a region in.
func partitionOf(region string) string {
	endpoint, _ := sts.NewDefaultEndpointResolver().ResolveEndpoint(region, sts.EndpointResolverOptions{})
	return endpoint.PartitionID
}
