// One file of random bytes. MEGABYTES sets its size, to show that memory does not grow with it.
import { execFileSync } from "node:child_process";
import { compare } from "./compare.ts";

const megabytes = Number(process.env.MEGABYTES ?? 1024);

await compare({
  title: `One file of ${megabytes} MB`,
  prepare: (dir) => execFileSync("sh", ["-c", `head -c ${megabytes}M /dev/urandom >image`], { cwd: dir }),
  commands: ({ ports: [port], slipway, options }) => ({
    "slipway upload": `${slipway("upload")} host0@127.0.0.1:${port} image image`,
    scp: `scp ${options} -P ${port} image host0@127.0.0.1:image`,
    "scp with AES-GCM": `scp ${options} -c aes128-gcm@openssh.com -P ${port} image host0@127.0.0.1:image`,
  }),
  check: "cmp image out/host0/image",
});
