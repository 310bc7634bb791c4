import type { Metafile } from "esbuild";
import { splitBundle } from "../split-bundle.ts";

export const bundle = (): Promise<Metafile> => splitBundle({ slipway: "src/cli/main.ts" });
