import { type BuildOptions, build, type Metafile } from "esbuild";

// Bundled CommonJS libraries still call `require` for Node's own modules.
const defineRequire = 'import{createRequire as __require}from"node:module";const require=__require(import.meta.url);';

/** Split at each dynamic import, since start-up is most of what a short command or call costs. */
export async function splitBundle(entryPoints: BuildOptions["entryPoints"]): Promise<Metafile> {
  const { metafile } = await build({
    entryPoints,
    outdir: "dist",
    chunkNames: "chunks/[name]-[hash]",
    bundle: true,
    splitting: true,
    minify: true,
    format: "esm",
    platform: "node",
    target: "node20",
    metafile: true,
    external: ["*.node", "cpu-features"],
    banner: { js: defineRequire },
  });
  return metafile;
}
