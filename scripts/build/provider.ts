import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { build, type Metafile, transform } from "esbuild";

const loader = `
const loaded = new Map();
const source = (name) => JSON.parse(String(stored).slice(...chunks[name]));
function load(name) {
  if (!Object.hasOwn(chunks, name)) return require(name);
  if (!loaded.has(name)) {
    const module = { exports: {} };
    loaded.set(name, module);
    const parameters = ["require", "module", "__dirname"];
    require("node:vm").compileFunction(source(name), parameters, { filename: name })(load, module, __dirname);
  }
  return loaded.get(name).exports;
}
load("./main.js");
`;

/**
 * One CommonJS file that needs no node_modules, since it is copied into archives and single executables. The engine
 * starts it several times a command, so its chunks are kept in comments, which V8 skips far faster than strings:
 * what is not imported, such as the clouds' libraries, is not even parsed.
 */
export async function bundle(outfile = "dist/provider.cjs"): Promise<Metafile> {
  const { metafile, outputFiles } = await build({
    entryPoints: ["src/provider/main.ts"],
    outdir: "provider",
    write: false,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "node",
    mainFields: ["module", "main"],
    metafile: true,
    external: ["*.node", "cpu-features"],
  });
  const chunks = await Promise.all(
    outputFiles.map(async ({ path, text }) => ({ name: `./${basename(path)}`, code: await toCommonJs(text) })),
  );
  mkdirSync(dirname(outfile), { recursive: true });
  writeFileSync(outfile, store(chunks) + loader);
  return metafile;
}

/** A function with a comment for each chunk, and where in that function's text each one lies. */
function store(chunks: readonly { name: string; code: string }[]): string {
  let text = "function stored() {";
  const places: Record<string, [start: number, end: number]> = {};
  for (const { name, code } of chunks) {
    // One character beyond ASCII would make Node decode the whole file the slow way.
    const line = JSON.stringify(code).replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    text += "\n// ";
    places[name] = [text.length, text.length + line.length];
    text += line;
  }
  return `${text}\n}\nconst chunks = ${JSON.stringify(places)};`;
}

async function toCommonJs(text: string): Promise<string> {
  const supported = { "dynamic-import": false };
  return (await transform(text, { format: "cjs", minify: true, target: "node20", supported })).code;
}
