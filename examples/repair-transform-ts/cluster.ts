import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

export interface ClusterArgs {
    name?: pulumi.Input<string>;
}

/**
 * Stands for pulumi-eks's Cluster, with as much of its type as index.ts uses. Like that, it has two
 * Kubernetes providers as children: one for its own objects, such as aws-auth, and one for yours.
 * As in an old release, the kubeconfig has no region and a retired protocol version.
 * It makes no cluster: the stack's configuration says where one is.
 */
export class Cluster extends pulumi.ComponentResource {
    public readonly kubeconfigJson: pulumi.Output<string>;
    public readonly provider: kubernetes.Provider;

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

        const provider = new kubernetes.Provider(`${name}-eks-k8s`, { kubeconfig: this.kubeconfigJson }, { parent: this });

        new kubernetes.core.v1.ConfigMap(`${name}-settings`, {
            metadata: { name: "hello-transform", namespace: "default" },
            data: { greeting: "hello" },
        }, { parent: this, provider });

        this.provider = new kubernetes.Provider(`${name}-provider`, { kubeconfig: this.kubeconfigJson }, { parent: this });

        this.registerOutputs();
    }
}
