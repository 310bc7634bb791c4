// Where the engines look, for the user that an environment describes.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { namesIn } from "./files.ts";

export const engineNames = ["OpenTofu", "Terraform"] as const;
export type Engine = (typeof engineNames)[number];

const windows = process.platform === "win32";

export function homeFolder(env: NodeJS.ProcessEnv): string {
  return (windows ? env.USERPROFILE : env.HOME) || homedir();
}

/** The engines' own file or folder: `.NAME` in the home folder, or `NAME` among Windows's application data. */
function engineFile(env: NodeJS.ProcessEnv, name: string): string {
  if (!windows) return join(homeFolder(env), `.${name}`);
  return join(env.APPDATA || join(homeFolder(env), "AppData/Roaming"), name.replace(/rc$/, ".rc"));
}

/** OpenTofu turns to this only while the older place does not exist. */
function xdgFolder(env: NodeJS.ProcessEnv): string | undefined {
  return !windows && env.XDG_CONFIG_HOME ? join(env.XDG_CONFIG_HOME, "opentofu") : undefined;
}

/** A folder that both engines search for providers when no CLI config says otherwise. */
export function impliedMirror(env: NodeJS.ProcessEnv): string {
  const usual = engineFile(env, "terraform.d");
  const xdg = xdgFolder(env);
  // Making the usual folder would turn OpenTofu away from the credentials that it keeps in the other.
  if (existsSync(usual) || !xdg || !existsSync(xdg)) return join(usual, "plugins");
  if (process.platform === "darwin") return join(homeFolder(env), "Library/Application Support/io.terraform/plugins");
  return join(env.XDG_DATA_HOME || join(homeFolder(env), ".local/share"), "terraform/plugins");
}

/** The CLI config files that exist and that `engine` reads. */
export function configFiles(engine: Engine, env: NodeJS.ProcessEnv): string[] {
  const chosen = env.TF_CLI_CONFIG_FILE || env.TERRAFORM_CONFIG;
  if (chosen) return [chosen].filter(existsSync);
  const xdg = engine === "OpenTofu" ? xdgFolder(env) : undefined;
  const firstFound = (...paths: (string | false | undefined)[]): string[] =>
    paths.flatMap((path) => (path && existsSync(path) ? [path] : [])).slice(0, 1);
  return [
    ...firstFound(
      engine === "OpenTofu" && engineFile(env, "tofurc"),
      engineFile(env, "terraformrc"),
      xdg && join(xdg, "tofurc"),
    ),
    ...firstFound(engineFile(env, "terraform.d"), xdg).flatMap((folder) =>
      namesIn(folder).flatMap((name) => (/\.tfrc(\.json)?$/.test(name) ? [join(folder, name)] : [])),
    ),
  ];
}
