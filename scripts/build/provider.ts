import { build, type Metafile } from "esbuild";

/** One CommonJS file that needs no node_modules, since it is copied into archives and single executables. */
export async function bundle(outfile = "dist/provider.cjs"): Promise<Metafile> {
  const { metafile } = await build({
    entryPoints: ["src/provider/main.ts"],
    outfile,
    bundle: true,
    minify: true,
    format: "cjs",
    platform: "node",
    target: "node20",
    metafile: true,
    external: ["*.node", "cpu-features"],
  });
  return metafile;
}
