import { mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { build, type Metafile, transform } from "esbuild";

const loader = `
const loaded = new Map();
function load(name) {
  if (!Object.hasOwn(chunks, name)) return require(name);
  if (!loaded.has(name)) {
    const module = { exports: {} };
    loaded.set(name, module);
    const parameters = ["require", "module", "__dirname"];
    require("node:vm").compileFunction(chunks[name], parameters, { filename: name })(load, module, __dirname);
  }
  return loaded.get(name).exports;
}
load("./main.js");
`;

/**
 * One CommonJS file that needs no node_modules, since it is copied into archives and single executables. The engine
 * starts it several times a command, so its chunks are kept as strings: what is not imported is not even parsed.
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
    outputFiles.map(async ({ path, text }) => [`./${basename(path)}`, await toCommonJs(text)]),
  );
  mkdirSync(dirname(outfile), { recursive: true });
  writeFileSync(outfile, `const chunks = ${JSON.stringify(Object.fromEntries(chunks), null, 1)};${loader}`);
  return metafile;
}

async function toCommonJs(text: string): Promise<string> {
  const supported = { "dynamic-import": false };
  return (await transform(text, { format: "cjs", minify: true, target: "node20", supported })).code;
}
