import { parseArgs } from "node:util";
import { didYouMean } from "../support/suggest.ts";
import { UsageError } from "./command.ts";

export interface Flag {
  readonly type: "string" | "boolean";
  readonly multiple?: boolean;
  readonly short?: string;
  /** What the value is called in the help, such as `FILE`. */
  readonly value?: string;
  readonly description: string;
}

export type Flags = Record<string, Flag>;

export const helpFlag = { help: { type: "boolean", short: "h", description: "Show this help" } } as const;

type Parsed<T extends Flags> = ReturnType<typeof parseArgs<{ options: T; allowPositionals: true; tokens: true }>>;

export function parseArguments<const T extends Flags>(args: string[], options: T): Parsed<T> {
  const known = Object.keys(options).map((name) => `--${name}`);
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option" || Object.hasOwn(options, token.name)) continue;
    // The engines take `-var` with one dash, which reads here as three short flags.
    const typed = (args[token.index] ?? token.rawName).replace(/=.*/s, "");
    throw new UsageError(`unknown flag ${typed}.${didYouMean(typed, known)}`);
  }
  try {
    return parseArgs({ args, options, allowPositionals: true, tokens: true });
  } catch (error) {
    throw new UsageError((error as Error).message);
  }
}

export function describeFlags(flags: Flags): string {
  return twoColumns(
    Object.entries(flags).map(([name, flag]) => [
      `${flag.short ? `-${flag.short}, ` : ""}--${name}${flag.value ? ` ${flag.value}` : ""}`,
      flag.description,
    ]),
  );
}

export function twoColumns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}\n`).join("");
}
