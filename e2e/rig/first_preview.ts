// Previews a stack of many new resources for the benchmark, in the project folder that is the working folder, and
// prints how many the update would create. A Stash is the engine's own resource, which only keeps its input.
//
// Pulumi's Node.js SDK makes an Output for each property that a resource declares, given or not. A WideStash is a Stash
// that declares the properties of a Kubeconfig too, and gives none of them.
//
// Usage: node first_preview.js Kubeconfig|Stash|WideStash COUNT BASE64_CA
import * as fs from "node:fs";
import * as pulumi from "@pulumi/pulumi";
import { LocalWorkspace, Stack } from "@pulumi/pulumi/automation";

class WideStash extends pulumi.CustomResource {}

interface Schema {
    resources: Record<string, { inputProperties: object; properties: object }>;
}

function kubeconfigProperties(): Record<string, undefined> {
    const schema = JSON.parse(fs.readFileSync(`${__dirname}/../../../../schema.json`, "utf8")) as Schema;
    const { inputProperties, properties } = schema.resources["eksauth:index:Kubeconfig"];
    return Object.fromEntries(Object.keys({ ...inputProperties, ...properties }).map((name: string) => [name, undefined]));
}

async function declare(kind: string, count: number, certificateAuthorityData: string): Promise<void> {
    // Loading our SDK is part of what a Kubeconfig costs.
    const eksauth = kind === "Kubeconfig" ? await import("@pulumieksauth/eksauth") : undefined;
    const declared = kind === "WideStash" ? kubeconfigProperties() : undefined;
    for (let i = 0; i < count; i++) {
        const endpoint = `https://${i}.gr7.eu-west-1.eks.amazonaws.com`;
        const args = { clusterName: `cluster-${i}`, endpoint, certificateAuthorityData, clusterIdentifierInUse: true };
        if (eksauth) {
            new eksauth.Kubeconfig(`kc${i}`, args);
        } else if (declared) {
            new WideStash("pulumi:index:Stash", `kc${i}`, { ...declared, input: args });
        } else {
            new pulumi.Stash(`kc${i}`, { input: args });
        }
    }
}

async function main(kind: string, count: number, ca: string): Promise<void> {
    const workspace = await LocalWorkspace.create({ workDir: process.cwd(), program: () => declare(kind, count, ca) });
    const stack = await Stack.select("dev", workspace);
    console.log((await stack.preview()).changeSummary.create);
}

main(process.argv[2], Number(process.argv[3]), process.argv[4]).catch((error: unknown): void => {
    console.error(error);
    process.exitCode = 1;
});
