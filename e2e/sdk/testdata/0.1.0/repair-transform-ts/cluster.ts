import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

export interface ClusterArgs {
    name: string;
    endpoint: string;
    certificateAuthorityData: string;
}

/**
 * Stands for a component that you do not control, such as an old eks.Cluster. It makes a
 * Kubernetes provider of its own, from a kubeconfig with no region and a retired protocol version.
 */
export class Cluster extends pulumi.ComponentResource {
    constructor(name: string, args: ClusterArgs, opts?: pulumi.ComponentResourceOptions) {
        super("example:index:Cluster", name, {}, opts);

        const provider = new kubernetes.Provider(`${name}-k8s`, {
            kubeconfig: pulumi.jsonStringify({
                apiVersion: "v1",
                kind: "Config",
                clusters: [{
                    name: "kubernetes",
                    cluster: { "server": args.endpoint, "certificate-authority-data": args.certificateAuthorityData },
                }],
                contexts: [{ name: "aws", context: { cluster: "kubernetes", user: "aws" } }],
                "current-context": "aws",
                users: [{
                    name: "aws",
                    user: {
                        exec: {
                            apiVersion: "client.authentication.k8s.io/v1alpha1",
                            command: "aws",
                            args: ["eks", "get-token", "--cluster-name", args.name],
                        },
                    },
                }],
            }),
        }, { parent: this });

        new kubernetes.core.v1.ConfigMap(`${name}-settings`, {
            metadata: { name: "hello-transform" },
            data: { greeting: "hello" },
        }, { parent: this, provider });

        this.registerOutputs();
    }
}
