import type { Edit } from "../rules/engine/fixes.ts";
import { printable } from "./locations.ts";

const CHANGES = { "line-ends": "CRLF to LF", bom: "byte order mark removed", "exec-bit": "made executable" };

/** The lines themselves are not shown: only their ends change, and they may hold secrets. */
function diffOf({ file, before, after, stats, mode }: Edit): string[] {
  const lines = [`--- a/${printable(file)}`, `+++ b/${printable(file)}`];
  if (mode !== stats.mode)
    lines.push(`-mode ${(stats.mode & 0o777).toString(8)}`, `+mode ${(mode & 0o777).toString(8)}`);
  const hadMark = before.startsWith("\xEF\xBB\xBF") && !after.startsWith("\xEF");
  if (hadMark) lines.push("@@ line 1 @@", "-<BOM>...", "+...");
  const converted = before.length - after.length - (hadMark ? 3 : 0);
  if (converted > 0)
    lines.push(`@@ ${converted} of ${before.split("\n").length - 1} lines @@`, "-...\\r\\n", "+...\\n");
  return lines;
}

/** What Git needs to be told, or the next checkout undoes the fix. */
function keeping(edits: readonly Edit[]): string[] {
  const having = (kind: Edit["kinds"][number], installed: boolean): boolean =>
    edits.some(({ kinds, file }) => kinds.includes(kind) && file.includes(".terraform/") === installed);
  return [
    having("line-ends", false) && 'To keep LF, add "* text=auto eol=lf" to .gitattributes.',
    having("line-ends", true) &&
      'The next init undoes this in installed modules, unless you run "git config --global core.autocrlf input".',
    having("exec-bit", false) &&
      'Commit the mode too. Where Git does not see it, run "git update-index --chmod=+x FILE".',
  ].filter((line) => line !== false);
}

export function fixReport(edits: readonly Edit[], dryRun: boolean): string {
  const lines = edits.flatMap((edit) => [
    `${dryRun ? "Would fix" : "Fixed"} ${printable(edit.file)}: ${edit.kinds.map((kind) => CHANGES[kind]).join(", ")}`,
    ...(dryRun ? diffOf(edit) : []),
  ]);
  return `${(edits.length > 0 ? [...lines, ...keeping(edits)] : ["Nothing to fix."]).join("\n")}\n\n`;
}
