// A key like Flatcar's: a primary that only certifies, and a subkey that signs.
import { execFileSync } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import type { ImageServer } from "./image-server.ts";

/** Publishes `image` as the newest release of a Flatcar mirror. Gives the inputs that install from there. */
export function publishFlatcar(web: ImageServer, dir: string, version: string, image: Buffer, signed = image) {
  const home = mkdtempSync(join(dir, "gpg"));
  const gpg = (args: string[], input?: Buffer) =>
    execFileSync("gpg", ["--homedir", home, "--batch", "--passphrase", "", ...args], { input, stdio: "pipe" });
  try {
    gpg(["--quick-generate-key", "Test releases", "ed25519", "cert"]);
    const fingerprint = /^fpr:+(\w+)/m.exec(String(gpg(["--list-keys", "--with-colons"])))?.[1] ?? "";
    gpg(["--quick-add-key", fingerprint, "ed25519", "sign"]);
    const path = `/amd64-usr/${version}/flatcar_production_hetzner_image.bin.bz2`;
    web.put(
      "/amd64-usr/current/version.txt",
      `FLATCAR_BUILD=1\nFLATCAR_VERSION=${version}\nFLATCAR_VERSION_ID=${version}\n`,
    );
    web.put(path, image);
    web.put(`${path}.sig`, gpg(["--detach-sign"], signed));
    const { url } = web.put("/key.asc", gpg(["--export", "--armor"]));
    return { os: "flatcar", mirror: web.url, signingKey: { url, fingerprint } };
  } finally {
    execFileSync("gpgconf", ["--homedir", home, "--kill", "all"]);
  }
}
