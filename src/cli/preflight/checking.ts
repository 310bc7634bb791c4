import { resolve } from "node:path";
import pico from "picocolors";
import type { Colors } from "picocolors/types.js";
import { HostError } from "../../hosts/host.ts";
import { resolveHosts } from "../../hosts/resolve.ts";
import type { VariableFlag } from "../../project/inputs.ts";
import { type Summary, summarize } from "../../report/summary.ts";
import { failureReport } from "../../report/text.ts";
import { type CheckResult, check } from "../../rules/engine/check.ts";
import { didYouMean } from "../../support/suggest.ts";
import { helpFlag, type parseArguments } from "../arguments.ts";
import { type Io, UsageError } from "../command.ts";

export const projectFlags = {
  host: {
    type: "string",
    multiple: true,
    value: "NAME",
    description: 'this (default), all, a saved file, or a profile from "slipway host --list"',
  },
  tool: {
    type: "string",
    multiple: true,
    value: "NAME",
    description: "A program that your machines have beyond the profile",
  },
  var: { type: "string", multiple: true, value: "NAME=VALUE", description: "Set a variable of the root module" },
  "var-file": { type: "string", multiple: true, value: "FILE", description: "Read variables from a file" },
  recursive: { type: "boolean", short: "r", description: "Check every folder below DIR that holds configuration" },
  format: { type: "string", value: "FORMAT", description: "text (default) or json" },
  ...helpFlag,
} as const;

export const colorsFor = ({ isTTY }: Io["stdout"], env: Io["env"]): Colors =>
  pico.createColors(isTTY === true && !env.NO_COLOR && env.TERM !== "dumb");

export function chooseFormat<T extends string>(typed: string | undefined, formats: readonly [T, ...T[]]): T {
  const format = formats.find((candidate) => candidate === (typed ?? formats[0]));
  if (format) return format;
  throw new UsageError(
    `unknown format ${typed}. Choose from ${formats.join(", ")}.${didYouMean(typed ?? "", formats)}`,
  );
}

const listed = (values: readonly string[] = []): string[] =>
  values.flatMap((value) => value.split(",")).filter(Boolean);

interface ProjectArguments {
  readonly values: ReturnType<typeof parseArguments<typeof projectFlags>>["values"];
  readonly positionals: readonly string[];
  readonly tokens: readonly { readonly kind: string; readonly name?: string; readonly value?: string }[];
}

/** Checks the project that the arguments name, and prints why if it cannot. */
export function runCheck({ values, positionals, tokens }: ProjectArguments, io: Io): [Summary, CheckResult] {
  const { env, cwd } = io;
  if (positionals.length > 1) throw new UsageError("name one folder. Use --recursive for several.");
  const variableFlags = tokens.flatMap((token): VariableFlag[] => {
    if (token.kind !== "option" || token.value === undefined) return [];
    return token.name === "var"
      ? [{ assignment: token.value }]
      : token.name === "var-file"
        ? [{ file: token.value }]
        : [];
  });
  try {
    const hosts = resolveHosts(listed(values.host), { env, cwd, extraTools: listed(values.tool) });
    const directory = resolve(cwd, positionals[0] ?? ".");
    const result = check({ directory, hosts, env, cwd, variableFlags, recursive: values.recursive ?? false });
    const summary = summarize(result);
    io.stderr.write(failureReport(summary, colorsFor(io.stderr, env)));
    return [summary, result];
  } catch (error) {
    throw error instanceof HostError ? new UsageError(error.message) : error;
  }
}
