import type { Operation } from "../../operations/define.ts";
import type { Command } from "../command.ts";

function command(name: string, summary: string, definition: () => Promise<Operation>): Command {
  return { name, summary, load: async () => (await import("./command-for.ts")).commandFor(await definition()) };
}

/** `--help` reads this without loading a definition. A test holds each name and summary to its operation's. */
export const operationCommands: readonly Command[] = [
  command(
    "wait",
    "Wait until a port, a URL, an SSH server or a Kubernetes cluster is ready",
    async () => (await import("../../operations/wait.ts")).wait,
  ),
];
