import { didYouMean } from "../support/suggest.ts";
import { withTools } from "./extra-tools.ts";
import { type Host, HostError } from "./host.ts";
import { hostFromInventory } from "./inventory.ts";
import { localHost } from "./local.ts";
import { profiles } from "./profiles/index.ts";

export interface HostOptions {
  readonly env: NodeJS.ProcessEnv;
  readonly cwd: string;
  /** Programs to add to every host, by name or by absolute path. */
  readonly extraTools: readonly string[];
}

const profileNames = profiles.map(({ name }) => name);

/** The hosts that `--host` names, each once and in order. No names means `this`. */
export function resolveHosts(names: readonly string[], options: HostOptions): Host[] {
  const expanded = names.length === 0 ? ["this"] : names.flatMap((name) => (name === "all" ? profileNames : name));
  return [...new Set(expanded)].map((name) => withTools(resolveHost(name, options), options.extraTools));
}

function resolveHost(name: string, { env, cwd }: HostOptions): Host {
  if (name === "this") return localHost(env, cwd);
  const profile = profiles.find((candidate) => candidate.name === name);
  if (profile) return hostFromInventory(name, profile.description, profile.inventory());
  const known = ["this", ...profileNames, "all"];
  throw new HostError(`unknown host ${name}.${didYouMean(name, known)}`);
}
