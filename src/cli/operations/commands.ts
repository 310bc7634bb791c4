import type { Operation } from "../../operations/define.ts";
import type { Command } from "../command.ts";

function command(name: string, summary: string, definition: () => Promise<Operation>): Command {
  return { name, summary, load: async () => (await import("./command-for.ts")).commandFor(await definition()) };
}

/** `--help` reads this without loading a definition. A test holds each name and summary to its operation's. */
export const operationCommands: readonly Command[] = [
  command(
    "run",
    "Upload files, then run commands or a script on servers",
    async () => (await import("../../operations/run.ts")).run,
  ),
  command(
    "upload",
    "Put a file or a folder on servers",
    async () => (await import("../../operations/upload.ts")).upload,
  ),
  command(
    "reboot",
    "Reboot servers, and wait until they are back",
    async () => (await import("../../operations/reboot.ts")).reboot,
  ),
  command(
    "install-os",
    "Install an operating system from a rescue system",
    async () => (await import("../../operations/install-os.ts")).installOs,
  ),
  command(
    "wait",
    "Wait until a port, a URL, an SSH server or a Kubernetes cluster is ready",
    async () => (await import("../../operations/wait.ts")).wait,
  ),
  command(
    "authorize",
    "Keep a list of SSH keys on servers, without locking yourself out",
    async () => (await import("../../operations/authorize.ts")).authorize,
  ),
  command(
    "new-host-key",
    "Make a new OpenSSH host key on servers",
    async () => (await import("../../operations/new-host-key.ts")).newHostKey,
  ),
];
