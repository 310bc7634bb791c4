// Prints where the time of one install goes, in an emulated guest: `npx tsx test/vm/rescue/measure.ts`.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSession, installOs, wait } from "../../../src/index.ts";
import { makeKey } from "../../system/ssh/servers.ts";
import { startImageServer } from "./image-server.ts";
import { images, startMachine } from "./machine.ts";

const home = mkdtempSync(join(tmpdir(), "slipway-measure-"));
const privateKeyFile = join(home, "id");
const web = await startImageServer();
const machine = await startMachine({ authorizedKeys: [makeKey(privateKeyFile)], boot: "rescue", imageServer: web });
const ssh = { host: machine.host, port: machine.port, privateKeyFile };
const image = web.serve(images.smallFedoraCoreos);
const [before, session] = [
  createSession({ env: { HOME: join(home, "before") } }),
  createSession({ env: { HOME: home } }),
];
await wait({ ssh, timeout: "5m" }, { session: before });
await before.close();

const marks = [{ stage: "login and checks", at: performance.now() }];
const mark = (stage: string) => marks.push({ stage, at: performance.now() });
const starts = () => machine.console().split("Server listening on 0.0.0.0").length;
const startsSoFar = starts();
const watch = setInterval(() => {
  if (starts() === startsSoFar) return;
  mark("from sshd's start to the end");
  clearInterval(watch);
}, 10);
await installOs(
  { ssh, os: "fedora-coreos", image },
  { session, onEvent: (event) => event.type === "status" && mark(event.message) },
);
mark("");
for (const [index, { stage, at }] of marks.slice(0, -1).entries()) {
  console.log(`${((marks[index + 1].at - at) / 1000).toFixed(2).padStart(7)} s  ${stage}`);
}
await session.close();
await machine.stop();
web.stop();
rmSync(home, { recursive: true });
