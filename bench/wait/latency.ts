// How long after readiness a wait returns, beside the usual shell loop: npx tsx bench/wait/latency.ts [SECONDS] [KIND...]
// SECONDS is added to each wait. Needs `npm run build`, `bash test/system/setup.sh`, curl and root.
// A closed port may be taken by another program meanwhile, so run it on a quiet machine.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer as createHttpsServer } from "node:https";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, startProxy, startServer } from "../../test/system/ssh/servers.ts";
import { startCluster } from "../../test/system/wait/cluster.ts";

interface Kind {
  readonly port: number;
  readonly ours: string;
  readonly usual: string;
}

const [extra = "0", ...chosen] = process.argv.slice(2);
const cluster = await startCluster();
const sshd = await startServer();
const web = createHttpsServer(cluster.authority.issue(), (_, response) => response.end("ok")).listen(0, "127.0.0.1");
await once(web, "listening");
const webPort = (web.address() as AddressInfo).port;
const curl = 'curl -fs --max-time 5 --cacert "$CA"';
const ssh =
  "ssh -F none -o ConnectTimeout=5 -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null";

const kinds: Record<string, Kind> = {
  tcp: { port: webPort, ours: "127.0.0.1:$PORT", usual: "(: </dev/tcp/127.0.0.1/$PORT)" },
  http: { port: webPort, ours: 'https://127.0.0.1:$PORT --ca-file "$CA"', usual: `${curl} https://127.0.0.1:$PORT` },
  kubernetes: {
    port: cluster.port,
    ours: 'https://127.0.0.1:$PORT --ca-file "$CA"',
    usual: `${curl} -H "Authorization: Bearer $SLIPWAY_TOKEN" https://127.0.0.1:$PORT/readyz`,
  },
  ssh: {
    port: sshd.port,
    ours: `root@127.0.0.1:$PORT -i "$KEY" --host-key "${sshd.hostKey}"`,
    usual: `${ssh} -o IdentitiesOnly=yes -i "$KEY" -p $PORT root@127.0.0.1 true`,
  },
};

/** Opens a gate to `upstream` after `readyAfter` milliseconds, and gives each contender's delay from then to its exit. */
async function race(lines: string[], upstream: number, hangs: boolean, readyAfter: number): Promise<number[]> {
  const port = await freePort();
  const sockets: Socket[] = [];
  let readyAt: number | undefined;
  const gate = createServer({ noDelay: true }, (socket) => {
    sockets.push(socket.on("error", () => {}));
    if (readyAt === undefined) return;
    socket.pipe(connect({ port: upstream, host: "127.0.0.1", noDelay: true }).on("error", () => {})).pipe(socket);
  });
  if (hangs) gate.listen(port, "127.0.0.1");
  const secrets = { CA: cluster.authority.caFile, KEY: sshd.keyFile, SLIPWAY_TOKEN: cluster.admin.token };
  const env = { PATH: process.env.PATH, HOME: sshd.dir, PORT: `${port}`, ...secrets };
  const exits = lines.map(async (line) => {
    const child = spawn("setpriv", ["--pdeathsig", "KILL", "bash", "-c", line], {
      env,
      stdio: ["ignore", "ignore", "pipe"],
    });
    const [[status], said] = await Promise.all([once(child, "exit"), text(child.stderr)]);
    if (status !== 0 || readyAt === undefined)
      throw new Error(`ended early or with status ${status}: ${line}\n${said}`);
    return performance.now() - readyAt;
  });
  await sleep(readyAfter);
  if (!hangs) await once(gate.listen(port, "127.0.0.1"), "listening");
  readyAt = performance.now();
  const delays = await Promise.all(exits);
  for (const socket of sockets) socket.destroy();
  gate.close();
  return delays;
}

const mean = (values: number[]): number => values.reduce((sum, value) => sum + value) / values.length;
const rows = [];
try {
  for (const [name, kind] of Object.entries(kinds).filter(([name]) => chosen.length === 0 || chosen.includes(name))) {
    // A proxy cannot hold back or delay TCP's own handshake, which is all that the tcp wait looks at.
    for (const roundTrip of name === "tcp" ? [0] : [0, 50]) {
      for (const hangs of name === "tcp" ? [false] : [false, true]) {
        const link = await startProxy({ host: "127.0.0.1", port: kind.port }, { roundTrip });
        const lines = [
          `exec node dist/slipway.js wait ${name} ${kind.ours} --timeout 1h`,
          `until ${kind.usual}; do sleep 5; done`,
        ];
        // Readiness falls evenly across the loop's period, and anywhere in ours.
        const moments = [3.4, 5.4, 7.4, 9.4, 11.4].map(
          (seconds) => (Number(extra) + seconds + Math.random() / 5) * 1000,
        );
        const results = await Promise.all(moments.map((moment) => race(lines, link.port, hangs, moment)));
        await link.stop();
        const [ours, usual] = [results.map(([delay]) => delay), results.map(([, delay]) => delay)];
        rows.push({
          wait: name,
          "round trip": roundTrip,
          before: hangs ? "hangs" : "refused",
          "mean ms": Math.round(mean(ours)),
          "worst ms": Math.round(Math.max(...ours)),
          "loop mean ms": Math.round(mean(usual)),
          ratio: Math.round(mean(usual) / mean(ours)),
        });
      }
    }
  }
  console.table(rows);
} finally {
  web.close();
  await Promise.all([cluster.stop(), sshd.stop()]);
}
