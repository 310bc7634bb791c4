import { jsonReport } from "../../report/json.ts";
import { textReport } from "../../report/text.ts";
import { describeFlags, parseArguments } from "../arguments.ts";
import type { Run } from "../command.ts";
import { chooseFormat, colorsFor, projectFlags, runCheck } from "./checking.ts";

const flags = { strict: { type: "boolean", description: "Fail on warnings too" }, ...projectFlags } as const;

const help = `Says what in a Terraform or OpenTofu project will fail on this machine or another. It runs nothing from the project.

Usage: slipway check [DIR] [FLAGS]

${describeFlags(flags)}
Exit status: 0 no error, 1 errors, 2 could not check.
`;

export const run: Run = (args, io) => {
  const parsed = parseArguments(args, flags);
  if (parsed.values.help) {
    io.stdout.write(help);
    return 0;
  }
  const format = chooseFormat(parsed.values.format, ["text", "json"]);
  const [summary, result] = runCheck(parsed, io);
  io.stdout.write(
    format === "json" ? jsonReport(summary, result) : textReport(summary, result, colorsFor(io.stdout, io.env)),
  );
  if (summary.failures.length > 0) return 2;
  return summary.findings.some(({ severity }) => severity === "error" || parsed.values.strict) ? 1 : 0;
};
