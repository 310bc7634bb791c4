import { lstatSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { configFiles } from "../../project/module-config.ts";
import { namesIn, readSource } from "../../project/read.ts";
import { localPath } from "../../ssh/local-paths.ts";
import { didYouMean } from "../../support/suggest.ts";
import { helpFlag, parseArguments, twoColumns } from "../arguments.ts";
import { type Io, type Run, UsageError } from "../command.ts";
import { gitFiles, nameFor, nextSteps, projectFiles, type Starter, starters } from "./starters.ts";

const kinds = [...starters.keys()];
const usage = `slipway new ${kinds.join("|")} DIR`;

const help = `Writes a small project, with its own copy of the modules that it uses. It never overwrites a file.

Usage: ${usage}

${twoColumns([...starters].map(([kind, { summary }]) => [kind, summary]))}`;

function create(kind: string, starter: Starter, folder: string, io: Io): number {
  const directory = localPath(folder, io);
  const exists = (path: string): boolean => lstatSync(join(directory, path), { throwIfNoEntry: false }) !== undefined;
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text, { flag: "wx" });
  };
  const name = nameFor(basename(directory));
  const files = projectFiles(kind, starter, name);
  // Other configuration would become part of the new root, and a state would have its resources destroyed by it.
  const present = namesIn(directory) ?? [];
  const taken =
    [...files.keys()].find(exists) ?? configFiles(present)[0] ?? present.find((file) => file.endsWith(".tfstate"));
  if (taken !== undefined) {
    io.stderr.write(`slipway: ${folder} already has ${taken}, so nothing was written. Name a new folder.\n`);
    return 1;
  }

  for (const [path, text] of files) write(path, text);
  for (const [path, text] of gitFiles()) {
    if (!exists(path)) {
      write(path, text);
      continue;
    }
    const theirs = readSource(join(directory, path))
      .text.split("\n")
      .map((line) => line.trim());
    const lacking = text.split("\n").filter((line) => /^[^#]/.test(line) && !theirs.includes(line));
    if (lacking.length > 0) io.stderr.write(`slipway: ${path} was left alone. Add to it:\n  ${lacking.join("\n  ")}\n`);
  }
  const steps = nextSteps(starter, files).map((step, index) => `  ${index + 1}. ${step}\n`);
  io.stdout.write(`Wrote the project "${name}" in ${directory}\n\nNext:\n${steps.join("")}`);
  return 0;
}

export const run: Run = (args, io) => {
  const { values, positionals } = parseArguments(args, helpFlag);
  if (values.help) {
    io.stdout.write(help);
    return 0;
  }
  const [kind, folder, extra] = positionals;
  const starter = starters.get(kind ?? "");
  if (kind !== undefined && !starter) {
    throw new UsageError(`unknown kind ${kind}. Choose from ${kinds.join(", ")}.${didYouMean(kind, kinds)}`);
  }
  if (!kind || !starter || !folder || extra !== undefined) throw new UsageError(`it is written: ${usage}`);
  try {
    return create(kind, starter, folder, io);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    io.stderr.write(`slipway: cannot write the project in ${folder}: ${error.message}\n`);
    return 1;
  }
};
