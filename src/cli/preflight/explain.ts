import { rules } from "../../rules/index.ts";
import { didYouMean } from "../../support/suggest.ts";
import { helpFlag, parseArguments, twoColumns } from "../arguments.ts";
import { type Run, UsageError } from "../command.ts";

export const run: Run = (args, io) => {
  const { values, positionals } = parseArguments(args, helpFlag);
  const [name] = positionals;
  if (values.help || name === undefined) {
    const rows = rules.map((rule) => [rule.name, rule.summary] as const).sort();
    io.stdout.write(`Usage: slipway explain RULE\n\n${twoColumns(rows)}`);
    return 0;
  }
  const rule = rules.find((candidate) => candidate.name === name);
  if (!rule)
    throw new UsageError(
      `there is no rule ${name}.${didYouMean(
        name,
        rules.map((known) => known.name),
      )}`,
    );
  io.stdout.write(`${rule.name}: ${rule.summary}.\n\n${rule.explanation}\n`);
  return 0;
};
