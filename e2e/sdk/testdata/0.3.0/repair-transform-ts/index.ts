import { AsyncResource } from "node:async_hooks";
import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";
import * as eks from "./cluster"; // In your program, "@pulumi/eks".

const config = new pulumi.Config();

function repair(kubeconfig: pulumi.Input<unknown>): pulumi.Output<string> {
    return eksauth.repairKubeconfigOutput({
        kubeconfig,
        region: config.get("region"),
        authenticator: config.get("authenticator"),
    }).kubeconfig;
}

function repairProviders(args: pulumi.ResourceTransformArgs): pulumi.ResourceTransformResult | undefined {
    if (args.type !== "pulumi:providers:kubernetes" || args.props.kubeconfig === undefined) {
        return undefined;
    }
    return {
        props: { ...args.props, kubeconfig: repair(args.props.kubeconfig) },
        opts: { ...args.opts, protect: true },
    };
}

// Use `transforms`: the older `transformations` does not reach inside a packaged component.
// The binding matters in an Automation API inline program, where a transform otherwise runs
// with no link to the engine and cannot call a function.
const cluster = new eks.Cluster("prod", { name: config.require("clusterName") }, {
    transforms: [AsyncResource.bind(repairProviders)],
});

// The transform leaves the component's own outputs alone, so mend what others will use too.
export const kubeconfig: pulumi.Output<string> = repair(cluster.kubeconfigJson);
