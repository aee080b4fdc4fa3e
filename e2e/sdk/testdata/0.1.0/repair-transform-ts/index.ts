import { AsyncResource } from "node:async_hooks";
import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";
import { Cluster } from "./cluster";

const config = new pulumi.Config();

function repairProviders(args: pulumi.ResourceTransformArgs): pulumi.ResourceTransformResult | undefined {
    if (args.type !== "pulumi:providers:kubernetes" || args.props.kubeconfig === undefined) {
        return undefined;
    }
    const repaired = eksauth.repairKubeconfigOutput({
        kubeconfig: args.props.kubeconfig,
        region: config.get("region"),
        authenticator: config.get("authenticator"),
    });
    return { props: { ...args.props, kubeconfig: repaired.kubeconfig }, opts: args.opts };
}

// Use `transforms`: the older `transformations` does not reach inside a packaged component.
// The binding matters in an Automation API inline program, where a transform otherwise runs
// with no link to the engine and cannot call a function.
new Cluster("prod", {
    name: config.require("clusterName"),
    endpoint: config.require("endpoint"),
    certificateAuthorityData: config.require("certificateAuthorityData"),
}, { transforms: [AsyncResource.bind(repairProviders)] });
