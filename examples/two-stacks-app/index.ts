import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";

const config = new pulumi.Config();
const platform = new pulumi.StackReference(config.require("platformStack"));

// The platform stack says which cluster it is. This stack says how it signs in.
const kc = new eksauth.Kubeconfig("prod", {
    clusterName: platform.requireOutput("clusterArn"),
    endpoint: platform.requireOutput("endpoint"),
    certificateAuthorityData: platform.requireOutput("certificateAuthorityData"),
    roleArn: config.require("roleArn"),
    clusterIdentifierInUse: true,
});

const provider = new kubernetes.Provider("prod", kc, { protect: true });

new kubernetes.core.v1.ConfigMap("greeting", {
    metadata: { name: "hello-app", namespace: "default" },
    data: { greeting: "hello" },
}, { provider });

// This is for `eksauth doctor`, and not for other stacks.
export const kubeconfig: pulumi.Output<string> = kc.kubeconfig;
