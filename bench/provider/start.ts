// From the provider's start to its handshake, beside a Node that only prints a line: npx tsx bench/provider/start.ts
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bundle } from "../../scripts/build/provider.ts";
import { newServerIdentity } from "../../src/provider/protocol/certificate.ts";
import { magicCookie } from "../../src/provider/protocol/serve.ts";

const rounds = 21;
const dir = mkdtempSync(join(tmpdir(), "slipway-start-"));
const files = { provider: join(dir, "provider.cjs"), "bare Node": join(dir, "bare.cjs") };
await bundle(files.provider);
writeFileSync(files["bare Node"], 'console.log("ready")');
const env = { TF_PLUGIN_MAGIC_COOKIE: magicCookie, PLUGIN_CLIENT_CERT: newServerIdentity().certificate.toString() };

async function timeToFirstLine(file: string) {
  const started = performance.now();
  const child = spawn(process.execPath, [file], { env });
  const exited = once(child, "exit");
  await once(child.stdout, "data");
  const elapsed = performance.now() - started;
  child.kill();
  await exited;
  return elapsed;
}

const times: number[][] = [[], []];
for (let round = 0; round < rounds; round++) {
  for (const [at, file] of Object.values(files).entries()) times[at].push(await timeToFirstLine(file));
}
rmSync(dir, { recursive: true });
const [provider, bare] = times.map((each) => each.toSorted((a, b) => a - b)[rounds >> 1]);
console.log(`provider ${provider.toFixed(0)} ms, bare Node ${bare.toFixed(0)} ms: ${(provider / bare).toFixed(1)}x`);
