import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { PackageFile } from "./package.ts";

export function namesIn(folder: string): string[] {
  return statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder).sort() : [];
}

/**
 * Puts a file in place in one step, since an engine may be starting it, and leaves one that is already right alone.
 * The draft is made in `drafts`: inside a package it would change the package's hash.
 */
export function place({ name, bytes, executable }: PackageFile, folder: string, drafts = folder): void {
  const path = join(folder, name);
  const found = statSync(path, { throwIfNoEntry: false });
  const modeIsRight = !executable || process.platform === "win32" || ((found?.mode ?? 0) & 0o100) !== 0;
  if (found?.size === bytes.length && modeIsRight && readFileSync(path).equals(bytes)) return;
  mkdirSync(dirname(path), { recursive: true });
  const draft = join(drafts, `.slipway-${randomUUID()}`);
  try {
    writeFileSync(draft, bytes, { mode: executable ? 0o755 : 0o644 });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
