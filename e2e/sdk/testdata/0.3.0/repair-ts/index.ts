import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";

const config = new pulumi.Config();
const platform = new pulumi.StackReference(config.require("platformStack"));

// The other stack may export an object, JSON or YAML. The region is needed only if
// the kubeconfig has none in its token command, its cluster's ARN or its host.
const repaired = eksauth.repairKubeconfigOutput({
    kubeconfig: platform.requireOutput("kubeconfig"),
    region: config.get("region"),
    authenticator: config.get("authenticator"),
});

const provider = new kubernetes.Provider("prod", { kubeconfig: repaired.kubeconfig }, { protect: true });

new kubernetes.core.v1.ConfigMap("greeting", {
    metadata: { name: "hello-repair", namespace: "default" },
    data: { greeting: "hello" },
}, { provider });

export const changes: pulumi.Output<string[]> = repaired.changes;
export const warnings: pulumi.Output<string[]> = repaired.warnings;
