// Copies of slipway as its users have them, and projects that hold one real resource.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, onTestFinished } from "vitest";
import { listen } from "../../operations/local-servers.ts";
import { Project } from "./project.ts";

export const execute = promisify(execFile);
export const scratch = mkdtempSync(join(tmpdir(), "slipway-install-"));
afterAll(() => rmSync(scratch, { recursive: true, force: true }), 60_000);

/** A checkout of its own, as others edit and build this one meanwhile. With `later`, it is at that version. */
export function checkout(name: string, later?: string) {
  const copy = join(scratch, name);
  for (const path of ["src", "scripts", "package.json", "tsconfig.json", "LICENSE"]) {
    cpSync(path, join(copy, path), { recursive: true });
  }
  symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
  const edit = (path: string, pattern: RegExp, text: string) =>
    writeFileSync(join(copy, path), readFileSync(join(copy, path), "utf8").replace(pattern, text));
  if (later) {
    edit("package.json", /"version": ".*"/, `"version": "${later}"`);
    edit("src/provider/install/releases.ts", /,?\s*\];/, `, "${later}"];`);
  }
  return copy;
}

/** What npm installs: no source and no node_modules. */
export async function buildSlipway(name: string, later?: string) {
  const source = checkout(`${name}-source`, later);
  await execute("npm", ["run", "build"], { cwd: source });
  const installed = join(scratch, name);
  for (const path of ["dist", "package.json", "LICENSE"]) {
    cpSync(join(source, path), join(installed, path), { recursive: true });
  }
  return installed;
}

/** A project of someone with this name, who has nothing installed. It waits for a port that is open. */
export async function projectOf(engine: string, user: string) {
  const project = new Project(engine);
  onTestFinished(() => project.remove());
  project.env.HOME = join(project.root, user);
  mkdirSync(project.env.HOME);
  const port = await listen(createServer());
  project.write(`resource "slipway_wait" "open" {\n  tcp = { host = "127.0.0.1", port = ${port} }\n}\n`);
  return project;
}

export function install(slipway: string, project: Project, args: string[] = [], node = process.execPath) {
  const command = [join(slipway, "dist/slipway.js"), "provider", "install", ...args];
  return execute(node, command, { cwd: project.dir, env: project.env });
}

export const lockFile = ".terraform.lock.hcl";
