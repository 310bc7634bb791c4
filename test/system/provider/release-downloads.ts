// Fills the caches that a release is built from, so that the tests themselves download nothing.
import { platforms } from "../../../src/provider/install/address.ts";
import { fetchNode } from "../../../src/provider/install/node-builds.ts";
import { systemLibraries } from "../../../src/provider/install/system-libraries.ts";

for (const platform of process.env.ALL_PLATFORMS ? platforms : (["linux_amd64"] as const)) {
  await fetchNode(platform, process.env);
  systemLibraries(platform);
}
