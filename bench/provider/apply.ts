// A whole `apply` beside the built-in file and remote-exec provisioners: npx tsx bench/provider/apply.ts [terraform]
import { startProxy, startServer } from "../../test/system/ssh/servers.ts";
import { engineName, prepare, timeApply } from "./workload.ts";

const rounds = 3;
const cases = [
  { count: 30, roundTrip: 0, target: "2x" },
  { count: 30, roundTrip: 50, target: "3x" },
  { count: 1, roundTrip: 50, target: "1x" },
  { count: 1, roundTrip: 0, target: "none" },
];

type Run = Awaited<ReturnType<typeof timeApply>>;
const median = (runs: Run[]) => runs.toSorted((a, b) => a.seconds - b.seconds)[runs.length >> 1];

const server = await startServer();
const rows = [];
for (const { count, roundTrip, target } of cases) {
  const proxy = roundTrip > 0 ? await startProxy(server, { roundTrip }) : undefined;
  const { port } = proxy ?? server;
  const projects = [await prepare("slipway", server, port, count), await prepare("provisioners", server, port, count)];
  const runs: Run[][] = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const [way, project] of projects.entries()) runs[way].push(await timeApply(project, server));
  }
  const [ours, theirs] = runs.map(median);
  rows.push({
    resources: count,
    "round trip": `${roundTrip} ms`,
    slipway: `${ours.seconds.toFixed(2)} s, ${ours.logins} logins`,
    provisioners: `${theirs.seconds.toFixed(2)} s, ${theirs.logins} logins`,
    faster: `${(theirs.seconds / ours.seconds).toFixed(2)}x`,
    target,
  });
  for (const project of projects) project.remove();
  await proxy?.stop();
}
await server.stop();
console.log(`${engineName}, median of ${rounds} alternating runs`);
console.table(rows);
