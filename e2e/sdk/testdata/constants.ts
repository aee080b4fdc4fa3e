import * as pulumi from "@pulumi/pulumi";
import * as eksauth from "@pulumieksauth/eksauth";

const constants = {
    authenticator: eksauth.Authenticator.Eksauth,
    execApiVersion: eksauth.ExecApiVersion.V1,
    interactiveMode: eksauth.InteractiveMode.Never,
};
const text: string = new pulumi.Config().require("any");
const strings = { authenticator: text, execApiVersion: pulumi.output(text), interactiveMode: "Never" };

for (const choices of [constants, strings]) {
    new eksauth.Kubeconfig("prod", { clusterName: "orchid", ...choices });
    eksauth.getKubeconfigOutput({ clusterName: "orchid", ...choices });
    eksauth.repairKubeconfigOutput({ kubeconfig: text, authenticator: choices.authenticator });
}
