// A file and three commands on each of 100 hosts. ssh is given its best case: all three commands in one login.
// The hosts are accounts on one sshd, each with a port and an empty home of its own.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { compare } from "./compare.ts";

const hosts = 100;
const parallel = 32;
const commands = "'uname && cp app.conf live.conf && chmod 600 live.conf'";

await compare({
  title: `A file and three commands on ${hosts} hosts, ${parallel} at once`,
  hosts,
  prepare: (dir) => writeFileSync(join(dir, "app.conf"), "setting = value\n".repeat(100)),
  commands({ ports, slipway, options }, out) {
    const oneHost = `scp ${options} -P $2 app.conf $1: && ssh -n ${options} -p $2 $1 ${commands}`;
    writeFileSync(join(out, "../one-host"), oneHost);
    const servers = (separator: string) => ports.map((port, at) => `host${at}@127.0.0.1${separator}${port}`).join(" ");
    return {
      "slipway run": `${slipway("run")} ${servers(":")} --parallel ${parallel} --file app.conf=app.conf -- ${commands}`,
      "scp, then ssh": `echo ${servers(" ")} | xargs -n 2 -P ${parallel} sh one-host`,
    };
  },
  check: "for home in out/*; do cmp app.conf $home/live.conf; done",
});
