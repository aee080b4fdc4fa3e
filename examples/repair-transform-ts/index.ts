import { AsyncResource } from "node:async_hooks";
import * as kubernetes from "@pulumi/kubernetes";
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

// This is the clusterIdentifier that an eksauth.Kubeconfig gives the same cluster. It cannot come from
// the component's outputs, which are not there until the component has made its provider.
function identify(kubeconfigJson: string): string {
    return `eksauth:${new URL(JSON.parse(kubeconfigJson).clusters[0].cluster.server).host}`;
}

// Neither the identifier nor protect guards the update that adds it. In a stack that is already deployed,
// add this transform in an update that changes nothing else, and run that update without --refresh.
function mendProviders({ type, props, opts }: pulumi.ResourceTransformArgs): pulumi.ResourceTransformResult | undefined {
    if (type !== "pulumi:providers:kubernetes") {
        return undefined;
    }
    return {
        props: { ...props, kubeconfig: repair(props.kubeconfig), clusterIdentifier: pulumi.output(props.kubeconfig).apply(identify) },
        opts: { ...opts, protect: true },
    };
}

// Use `transforms`: the older `transformations` does not reach inside a packaged component.
// The binding matters in an Automation API inline program, where a transform otherwise runs
// with no link to the engine and cannot call a function.
const cluster = new eks.Cluster("prod", { name: config.require("clusterName") }, {
    transforms: [AsyncResource.bind(mendProviders)],
});

// The transform reaches cluster.provider too.
new kubernetes.core.v1.ConfigMap("greeting", {
    metadata: { name: "hello-transform-workload", namespace: "default" },
    data: { greeting: "hello" },
}, { provider: cluster.provider });

// The transform leaves the component's own outputs alone, so mend what others will use too.
export const kubeconfig: pulumi.Output<string> = repair(cluster.kubeconfigJson);
