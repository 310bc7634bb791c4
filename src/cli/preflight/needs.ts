import { neededPrograms, needsReport } from "../../report/needs.ts";
import { describeFlags, parseArguments } from "../arguments.ts";
import type { Run } from "../command.ts";
import { chooseFormat, colorsFor, projectFlags, runCheck } from "./checking.ts";

const help = `Lists the programs that an apply needs, who needs each, and how to install those that are missing.

Usage: slipway needs [DIR] [FLAGS]

${describeFlags(projectFlags)}
Exit status: 0 listed, 2 could not check.
`;

export const run: Run = (args, io) => {
  const parsed = parseArguments(args, projectFlags);
  if (parsed.values.help) {
    io.stdout.write(help);
    return 0;
  }
  const format = chooseFormat(parsed.values.format, ["text", "json"]);
  const [summary, result] = runCheck(parsed, io);
  const programs = neededPrograms(result);
  const failed = summary.failures.length > 0;
  if (format === "json") io.stdout.write(`${JSON.stringify({ programs, unchecked: summary.unchecked }, null, 2)}\n`);
  else if (!failed || programs.length > 0)
    io.stdout.write(needsReport(programs, summary, result, colorsFor(io.stdout, io.env)));
  return failed ? 2 : 0;
};
