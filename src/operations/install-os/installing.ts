import type { ResourceContext } from "../define.ts";
import type { InstallInput, InstallOutput } from "../install-os.ts";

export async function install(_input: InstallInput, _context: ResourceContext<InstallOutput>): Promise<InstallOutput> {
  throw new Error("install-os is not implemented yet");
}
