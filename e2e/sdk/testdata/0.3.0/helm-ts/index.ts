import * as kubernetes from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";

const config = new pulumi.Config();

// The plugin signs the tokens, so this stack needs nothing installed but Pulumi.
const kc = new eksauth.Kubeconfig("prod", {
    clusterName: config.require("clusterName"),
    region: config.require("region"),
    roleArn: config.get("roleArn"),
    authenticator: eksauth.Authenticator.Pulumi,
    waitUntilReady: true,
});

const provider = new kubernetes.Provider("prod", kc, { protect: true });

new kubernetes.helm.v3.Release("hello", {
    name: "hello",
    chart: "./chart",
    values: { greeting: "hello from Helm" },
}, { provider });

export const kubeconfig: pulumi.Output<string> = kc.kubeconfig;
