// Builds dist/. Each file in build/ exports `bundle`, which makes one product.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import type { Metafile } from "esbuild";
import { bundledLicences } from "./licences.ts";

const products = readdirSync("scripts/build").sort();
const bundles: Metafile[] = await Promise.all(products.map(async (name) => (await import(`./build/${name}`)).bundle()));

const written = new Set(bundles.flatMap((bundle) => Object.keys(bundle.outputs)));
for (const name of readdirSync("dist/chunks")) {
  if (!written.has(`dist/chunks/${name}`)) rmSync(`dist/chunks/${name}`);
}
writeFileSync("dist/THIRD-PARTY-LICENCES.txt", bundledLicences(...bundles));
