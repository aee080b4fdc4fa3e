import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

export interface ClusterArgs {
    name?: pulumi.Input<string>;
}

/**
 * Stands for pulumi-eks's Cluster, with as much of its type as index.ts uses. Like an old release
 * of that, it makes a Kubernetes provider of its own, from a kubeconfig with no region and a
 * retired protocol version. It makes no cluster: the stack's configuration says where one is.
 */
export class Cluster extends pulumi.ComponentResource {
    public readonly kubeconfigJson: pulumi.Output<string>;

    constructor(name: string, args?: ClusterArgs, opts?: pulumi.ComponentResourceOptions) {
        super("example:index:Cluster", name, {}, opts);
        const config = new pulumi.Config();

        this.kubeconfigJson = pulumi.jsonStringify({
            apiVersion: "v1",
            kind: "Config",
            clusters: [{
                name: "kubernetes",
                cluster: {
                    "server": config.require("endpoint"),
                    "certificate-authority-data": config.require("certificateAuthorityData"),
                },
            }],
            contexts: [{ name: "aws", context: { cluster: "kubernetes", user: "aws" } }],
            "current-context": "aws",
            users: [{
                name: "aws",
                user: {
                    exec: {
                        apiVersion: "client.authentication.k8s.io/v1alpha1",
                        command: "aws",
                        args: ["eks", "get-token", "--cluster-name", args?.name ?? name],
                    },
                },
            }],
        });

        const provider = new kubernetes.Provider(`${name}-k8s`, { kubeconfig: this.kubeconfigJson }, { parent: this });

        new kubernetes.core.v1.ConfigMap(`${name}-settings`, {
            metadata: { name: "hello-transform", namespace: "default" },
            data: { greeting: "hello" },
        }, { parent: this, provider });

        this.registerOutputs();
    }
}
