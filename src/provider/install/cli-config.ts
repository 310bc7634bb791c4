// Reads the engines' CLI config, to explain one that keeps them from the provider. It never writes to it.
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { ParseError } from "../../hcl/errors.ts";
import { parseFile } from "../../hcl/parse.ts";
import { type Body, literalText } from "../../hcl/syntax.ts";
import { providerSource } from "./address.ts";
import { configFiles, type Engine, engineNames } from "./folders.ts";

export interface Obstacle {
  readonly file: string;
  /** The engines that read the file. */
  readonly engines: readonly Engine[];
  /** What is wrong, and the lines that put it right. */
  readonly explanation: string;
}

export function configObstacles(mirror: string, env: NodeJS.ProcessEnv, cwd: string): Obstacle[] {
  const read = engineNames.map((engine) => ({ engine, files: configFiles(engine, env) }));
  return [...new Set(read.flatMap(({ files }) => files))].flatMap((file) => {
    const engines = read.filter(({ files }) => files.includes(file)).map(({ engine }) => engine);
    const advice = adviceFor(readFileSync(file, "utf8"), mirror, cwd);
    if (advice.length === 0) return [];
    const problem = `${file} has a provider_installation block that hides the provider from ${engines.join(" and ")}.`;
    return [{ file, engines, explanation: [problem, ...advice].join("\n") }];
  });
}

function adviceFor(text: string, mirror: string, cwd: string): string[] {
  const addMirror = `Add this inside the block:

  filesystem_mirror {
    path    = ${JSON.stringify(mirror)}
    include = ["${providerSource}"]
  }
`;
  const excludeFromDirect = `Add "${providerSource}" to the exclude list of its direct block, since no registry has it:

  direct {
    exclude = ["${providerSource}"]
  }
`;
  if (!/^[^#/\n]*\bprovider_installation\b/m.test(text)) return [];
  try {
    return parseConfig(text)
      .blocks("provider_installation", 0)
      .flatMap(({ body }) => {
        const serving = (method: string): Body[] =>
          body.blocks(method, 0).flatMap((block) => (servesUs(block.body) ? [block.body] : []));
        const listed = serving("filesystem_mirror")
          .flatMap((method) => strings(method, "path"))
          .some((path) => existsSync(resolve(cwd, path)) && realpathSync(resolve(cwd, path)) === realpathSync(mirror));
        return [...(listed ? [] : [addMirror]), ...(serving("direct").length > 0 ? [excludeFromDirect] : [])];
      });
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    return [`slipway could not read the block, so skip what it already has.`, addMirror, excludeFromDirect];
  }
}

/** The config is in the first version of HCL, which may be JSON under any name, and lets `dev_overrides` quote its keys. */
function parseConfig(text: string): Body {
  if (text.trimStart().startsWith("{")) return parseFile({ path: "config.json", text });
  const unquoted = text.replace(/(?<=(?:^|\{)[ \t]*)"[^"\n]*"(?=[ \t]*=)/gm, (_, offset) => `key${offset}`);
  return parseFile({ path: "config", text: unquoted });
}

function strings(body: Body, name: string): string[] {
  const value = body.attribute(name)?.expression;
  if (!value) return [];
  return (value.kind === "tuple" ? value.items : [value]).flatMap((item) => literalText(item) ?? []);
}

function servesUs(method: Body): boolean {
  const include = strings(method, "include");
  return (include.length === 0 || include.some(namesUs)) && !strings(method, "exclude").some(namesUs);
}

/** A pattern of two parts means the engine's own registry. */
function namesUs(pattern: string): boolean {
  const parts = pattern.toLowerCase().split("/");
  return providerSource.split("/").every((part, index) => parts[index] === part || parts[index] === "*");
}
