import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkFolder, folder } from "./project.ts";

const cases = join(import.meta.dirname, "../cases");

function checkSide(name: string, side: string, host: string) {
  const dir = folder();
  cpSync(join(cases, name, side), dir, { recursive: true });
  const setup = join(cases, name, "setup.sh");
  if (existsSync(setup)) execFileSync("sh", [setup, side], { cwd: dir });
  return checkFolder(dir, host);
}

test.each(readdirSync(cases).filter((name) => name !== "README.md"))("%s", async (name) => {
  const { host, certainty, files, mentions } = JSON.parse(readFileSync(join(cases, name, "case.json"), "utf8"));
  const bad = await checkSide(name, "bad", host);
  expect(bad.findings).toContainEqual(
    expect.objectContaining({
      severity: certainty === "certain" ? "error" : expect.any(String),
      file: expect.toBeOneOf(files),
      message: expect.stringMatching(new RegExp(mentions, "i")),
    }),
  );
  const good = await checkSide(name, "good", host);
  expect(good).toMatchObject({ status: 0, findings: [] });
});
