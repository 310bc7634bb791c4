import { didYouMean } from "../support/suggest.ts";
import { version } from "../support/version.ts";
import { twoColumns } from "./arguments.ts";
import { clusterCommands } from "./cluster/commands.ts";
import { type Command, type Io, UsageError } from "./command.ts";
import { newCommands } from "./new/commands.ts";
import { operationCommands } from "./operations/commands.ts";
import { preflightCommands } from "./preflight/commands.ts";
import { providerCommands } from "./provider/commands.ts";
import { tokenCommands } from "./token/commands.ts";
import { upCommands } from "./up/commands.ts";

const commands: readonly Command[] = [
  ...preflightCommands,
  ...newCommands,
  ...upCommands,
  ...operationCommands,
  ...clusterCommands,
  ...tokenCommands,
  ...providerCommands,
];

const help = `slipway predicts and replaces the shell glue that fails Terraform and OpenTofu mid-apply.

Usage: slipway COMMAND [ARGUMENTS]

${twoColumns(commands.map(({ name, summary }) => [name, summary]))}
Run "slipway COMMAND --help" for its arguments, and "slipway --version" for the version.
`;

/** Runs one command line and gives its exit status. */
export async function dispatch([name, ...args]: string[], io: Io): Promise<number> {
  if (name === "help" && args[0] !== undefined) return dispatch([...args, "--help"], io);
  if (name === undefined || name === "--help" || name === "-h" || name === "help") {
    io.stdout.write(help);
    return 0;
  }
  if (name === "--version" || name === "-v") {
    io.stdout.write(`${version}\n`);
    return 0;
  }
  const command = commands.find((candidate) => candidate.name === name);
  try {
    if (!command) {
      const known = [...commands.map((candidate) => candidate.name), "--help", "--version"];
      throw new UsageError(`unknown command ${name}.${didYouMean(name, known)}`);
    }
    return await (await command.load()).run(args, io);
  } catch (error) {
    if (error instanceof UsageError) {
      io.stderr.write(`slipway: ${error.message}\nSee "slipway ${command ? `${name} ` : ""}--help".\n`);
    } else {
      io.stderr.write(`slipway: internal error, please report it:\n${error instanceof Error ? error.stack : error}\n`);
    }
    return 2;
  }
}
