// pulumi-eks needs real AWS, so this stands in for it. Like the Cluster of its version 4.3, this one has a Kubernetes
// provider for its own objects, and makes another when a program asks for `provider`. It reads the cluster from a file.
import * as fs from "node:fs";
import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";

interface EksCluster {
    name: string;
    endpoint: string;
    certificateAuthority: { data: string };
}

export class Cluster extends pulumi.ComponentResource {
    readonly eksCluster: pulumi.Output<EksCluster>;
    readonly kubeconfigJson: pulumi.Output<string>;
    private forWorkloads?: kubernetes.Provider;

    constructor(private readonly name: string, args: { name: string }, opts?: pulumi.ComponentResourceOptions) {
        super("eks:index:Cluster", name, {}, opts);
        const { arn, kubeconfig } = JSON.parse(fs.readFileSync(`${args.name}.json`, "utf8"));
        const entry = kubeconfig.clusters[0].cluster;
        this.eksCluster = pulumi.output<EksCluster>({
            name: arn, endpoint: entry.server, certificateAuthority: { data: entry["certificate-authority-data"] },
        });
        this.kubeconfigJson = pulumi.jsonStringify(kubeconfig);
        const provider = new kubernetes.Provider(`${name}-eks-k8s`, { kubeconfig: this.kubeconfigJson }, { parent: this });
        new kubernetes.core.v1.ConfigMap(`${name}-nodeAccess`, {
            metadata: { name: "aws-auth", namespace: "kube-system" },
        }, { parent: this, provider });
        this.registerOutputs();
    }

    get provider(): kubernetes.Provider {
        this.forWorkloads ??= new kubernetes.Provider(`${this.name}-provider`, { kubeconfig: this.kubeconfigJson }, { parent: this });
        return this.forWorkloads;
    }
}
