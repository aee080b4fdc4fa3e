// Runs a `pulumi preview` or `pulumi up` exactly as a reader typed it, for the index.ts in the working folder. The rig
// has no Node.js language host, so the Automation API serves the program, and the real CLI gets the typed arguments.
//
// Usage: node typed_pulumi.js PULUMI ARGUMENT...
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { compileFunction } from "node:vm";
import { LocalWorkspace, PulumiCommand, Stack } from "@pulumi/pulumi/automation";
import { ModuleKind, ScriptTarget, transpile } from "typescript";

async function main(pulumi: string, typed: string[]): Promise<void> {
    const code = transpile(fs.readFileSync("index.ts", "utf8"), { module: ModuleKind.CommonJS, target: ScriptTarget.ES2022 });
    // `up` runs the program twice, so it is a function and not a module that Node.js would remember.
    const program = async (): Promise<Record<string, unknown>> => {
        const outputs = {};
        compileFunction(code, ["require", "exports"])(require, outputs);
        return outputs;
    };
    // Of the commands that the Automation API asks for, only the one that names the program's address is run.
    const run = async (args: string[]): Promise<{ stdout: string; stderr: string; code: number }> => {
        const client = args.find((arg) => arg.startsWith("--client="));
        if (client !== undefined) {
            const [exitCode] = await once(spawn(pulumi, [...typed, client], { stdio: "inherit" }), "exit");
            process.exit(exitCode ?? 1);
        }
        return { stdout: "", stderr: "", code: 0 };
    };
    const pulumiCommand = { command: pulumi, version: null, run } as unknown as PulumiCommand;
    const workspace = await LocalWorkspace.create({
        workDir: process.cwd(), program, pulumiCommand, envVars: { PULUMI_AUTOMATION_API_SKIP_VERSION_CHECK: "true" },
    });
    await (await Stack.select("dev", workspace)).up();
}

// The program's promises are rejected when an update fails. The CLI reports that, and gives the exit code.
process.on("unhandledRejection", (): void => undefined);
main(process.argv[2], process.argv.slice(3)).catch((error: unknown): void => {
    console.error(error);
    process.exit(1);
});
