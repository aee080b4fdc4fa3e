// Runs one preview or update of a compiled program, inline, in the project folder that is the
// working folder. A process for each run means that the program is always loaded afresh.
//
// Usage: node inline.js ENTRY preview|up EVENT_LOG [FLAG...]
import * as fs from "node:fs";
import { createRequire } from "node:module";
import type { EngineEvent } from "@pulumi/pulumi/automation";

async function main(entry: string, operation: string, eventLog: string, flags: string[]): Promise<void> {
    // The program's own copy of Pulumi must run it: two copies hang.
    const load = createRequire(entry);
    const { LocalWorkspace, Stack }: typeof import("@pulumi/pulumi/automation") = load("@pulumi/pulumi/automation");
    const workspace = await LocalWorkspace.create({ workDir: process.cwd(), program: async () => load(entry) });
    const stack = await Stack.select("dev", workspace);
    // Only the first command gets the flags: after an update, the Automation API asks for the history too.
    workspace.serializeArgsForOp = async (): Promise<string[]> => flags.splice(0);
    const options = {
        diff: true,
        onOutput: (text: string): void => void process.stdout.write(text),
        onEvent: (event: EngineEvent): void => fs.appendFileSync(eventLog, JSON.stringify(event) + "\n"),
    };
    await (operation === "preview" ? stack.preview(options) : stack.up(options));
}

main(process.argv[2], process.argv[3], process.argv[4], process.argv.slice(5)).catch((error: unknown): void => {
    console.error(error);
    process.exitCode = 1;
});
