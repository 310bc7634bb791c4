import { delimiter, isAbsolute, join } from "node:path";
import { readSource, statOf } from "./read.ts";

/**
 * The engine's program: the one that `SLIPWAY_ENGINE` names, else the one that wrote the lock file, else OpenTofu
 * before Terraform. Only absolute folders of PATH are searched, so nothing in the project is ever picked.
 */
export function findEngine(directory: string, env: NodeJS.ProcessEnv): string | undefined {
  const lock = join(directory, ".terraform.lock.hcl");
  const lockedByTerraform = statOf(lock) !== undefined && readSource(lock).text.includes('"terraform init"');
  const names = env.SLIPWAY_ENGINE
    ? [env.SLIPWAY_ENGINE]
    : lockedByTerraform
      ? ["terraform", "tofu"]
      : ["tofu", "terraform"];
  const folders = (env.PATH ?? env.Path ?? "").split(delimiter).filter(isAbsolute);
  const ending = process.platform === "win32" ? ".exe" : "";
  const candidates = names.flatMap((name) =>
    isAbsolute(name) ? name : folders.map((folder) => join(folder, name + ending)),
  );
  return candidates.find((path) => statOf(path)?.isFile());
}
