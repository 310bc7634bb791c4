import { readFile, writeFile } from "node:fs/promises";
import { OperationError } from "../../support/errors.ts";

/** For its owner only, and never over another. `flag` is how the user names another file. */
export async function writeKubeconfig(path: string, kubeconfig: string, flag: string): Promise<void> {
  await writeFile(path, kubeconfig, { mode: 0o600, flag: "wx" }).catch(async (cause: NodeJS.ErrnoException) => {
    if ((await readFile(path, "utf8").catch(() => "")) === kubeconfig) return;
    const seen =
      cause.code === "EEXIST"
        ? `${path} exists, and holds something else`
        : `${path} cannot be written (${cause.code})`;
    throw new OperationError({
      layer: "local file",
      seen,
      next: `Nothing was written. Remove it, or name another file with ${flag}.`,
      cause,
    });
  });
}
