import { readdirSync } from "node:fs";
import { join } from "node:path";
import { configFiles } from "./module-config.ts";

/** Every folder at or below `directory` that holds configuration. Hidden folders and links are passed over. */
export function findRoots(directory: string): string[] {
  const roots: string[] = [];
  const pending = [directory];
  for (const folder of pending) {
    try {
      const entries = readdirSync(folder, { withFileTypes: true });
      if (configFiles(entries.flatMap((entry) => (entry.isDirectory() ? [] : entry.name))).length > 0)
        roots.push(folder);
      const below = entries.filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name));
      pending.push(...below.map(({ name }) => join(folder, name)));
    } catch {
      // Checking it says why it cannot be read.
      roots.push(folder);
    }
  }
  return roots.sort();
}
