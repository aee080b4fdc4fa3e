import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";

const config = new pulumi.Config();

// For an aws.eks.Cluster in this stack, pass cluster.name, cluster.endpoint and
// cluster.certificateAuthority.data. A pulumi-eks Cluster has them under cluster.eksCluster.
// For a cluster made elsewhere, leave the last two out.
const kc = new eksauth.Kubeconfig("prod", {
    clusterName: config.require("clusterName"),
    endpoint: config.get("endpoint"),
    certificateAuthorityData: config.get("certificateAuthorityData"),
    region: config.get("region"),
    roleArn: config.get("roleArn"),
});

// kc gives the provider both kubeconfig and clusterIdentifier. The protect option stops
// any update that would replace the provider, and its workloads with it.
const provider = new kubernetes.Provider("prod", kc, { protect: true });

new kubernetes.core.v1.ConfigMap("greeting", {
    metadata: { name: "hello-typescript", namespace: "default" },
    data: { greeting: "hello" },
}, { provider });

export const kubeconfig: pulumi.Output<string> = kc.kubeconfig;
