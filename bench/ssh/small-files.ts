// 1,000 files of up to 8 KB in 20 folders: half text, half random bytes.
import { randomBytes } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { compare } from "./compare.ts";

await compare({
  title: "1,000 small files",
  prepare(dir) {
    for (let at = 0; at < 1000; at++) {
      const folder = join(dir, "site", `folder${at % 20}`);
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, `file${at}`), at % 2 ? randomBytes(at * 8) : randomBytes(at * 6).toString("base64"));
    }
  },
  commands: ({ ports: [port], slipway, options }) => ({
    "slipway upload": `${slipway("upload")} host0@127.0.0.1:${port} site site`,
    "scp -r": `scp ${options} -P ${port} -r site host0@127.0.0.1:site`,
  }),
  check: "diff -r site out/host0/site",
});
