// Time and peak memory as the number of resources grows, on Linux: npx tsx bench/provider/scale.ts [terraform]
import { readdirSync, readFileSync } from "node:fs";
import { startServer } from "../../test/system/ssh/servers.ts";
import { engineName, prepare, timeApply } from "./workload.ts";

/** Processes and threads come and go while they are looked at. */
function orElse<T>(fallback: T, look: () => T) {
  try {
    return look();
  } catch {
    return fallback;
  }
}

const peakMegabytes = (pid: number | string) =>
  orElse(0, () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024);

const childrenOf = (pid: number) =>
  orElse([], () =>
    readdirSync(`/proc/${pid}/task`).flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [],
    ),
  );

const server = await startServer();
const rows = [];
for (const count of [125, 250, 500]) {
  const project = await prepare("slipway", server, server.port, count);
  const peak = { engine: 0, provider: 0 };
  let sampler: NodeJS.Timeout | undefined;
  const { seconds, logins } = await timeApply(project, server, (pid) => {
    sampler = setInterval(() => {
      peak.engine = Math.max(peak.engine, peakMegabytes(pid));
      peak.provider = Math.max(peak.provider, ...childrenOf(pid).map(peakMegabytes));
    }, 50);
  });
  clearInterval(sampler);
  project.remove();
  rows.push({
    resources: count,
    time: `${seconds.toFixed(2)} s`,
    each: `${((1000 * seconds) / count).toFixed(1)} ms`,
    logins,
    "provider's peak": `${peak.provider.toFixed(0)} MB`,
    "engine's peak": `${peak.engine.toFixed(0)} MB`,
  });
}
await server.stop();
console.log(engineName);
console.table(rows);
