import type { Config, Problem } from "./config.ts";
import { inspectIgnition } from "./inspect.ts";
import { type OldConfig, upgrade } from "./upgrade.ts";

export const isError = ({ severity }: Problem): boolean => severity === "error";

/** A config of either spec as one of spec 3, unless a problem is an error. */
export function readIgnition(text: string): { config?: Config; problems: readonly Problem[] } {
  const { config, spec = 0, problems } = inspectIgnition(text);
  if (config === undefined || problems.some(isError)) return { problems };
  if (spec >= 3) return { config: config as unknown as Config, problems };
  const upgraded = upgrade(config as unknown as OldConfig);
  const found = [...problems, ...upgraded.problems];
  if (found.some(isError)) return { problems: found };
  const result = readIgnition(JSON.stringify(upgraded.config));
  const errors = result.problems.filter(isError);
  const explained = errors.map((error) => ({ ...error, message: `${error.message}, once translated to spec 3` }));
  return { config: result.config, problems: [...found, ...explained] };
}
