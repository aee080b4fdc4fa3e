import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";

const config = new pulumi.Config();

// For an aws.eks.Cluster in this stack, pass cluster.name, cluster.endpoint and
// cluster.certificateAuthority.data. For one made elsewhere, leave the last two out.
const kc = new eksauth.Kubeconfig("prod", {
    clusterName: config.require("clusterName"),
    endpoint: config.get("endpoint"),
    certificateAuthorityData: config.get("certificateAuthorityData"),
    region: config.get("region"),
    roleArn: config.get("roleArn"),
});

const provider = new kubernetes.Provider("prod", {
    kubeconfig: kc.kubeconfig,
    clusterIdentifier: kc.clusterIdentifier,
});

new kubernetes.core.v1.ConfigMap("greeting", {
    metadata: { name: "hello-typescript" },
    data: { greeting: "hello" },
}, { provider });

export const kubeconfig: pulumi.Output<string> = kc.kubeconfig;
