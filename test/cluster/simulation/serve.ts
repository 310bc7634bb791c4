// Puts a world's machines behind real SSH, each on a loopback port. No shell runs: a request is read for its values.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import ssh2 from "ssh2";
import type { Machine, World } from "./world.ts";

export interface ServeOptions {
  /** Answers a command that is not slipway's, such as those of `remote-exec`. */
  other?: (machine: Machine, command: string, channel: ssh2.ServerChannel) => void;
}

export function newKey() {
  const pair = ssh2.utils.generateKeyPairSync("ed25519");
  return ssh2.utils.parseKey(pair.private) instanceof Error ? newKey() : pair;
}

/** Reads the single-quoted word at `from`, and gives it with the index after it. */
function unquote(text: string, from: number): [string, number] {
  let end = text.indexOf("'", from + 1);
  while (text.startsWith("'\\''", end)) end = text.indexOf("'", end + 4);
  return [text.slice(from + 1, end).replaceAll("'\\''", "'"), end + 1];
}

function valuesOf(request: string) {
  const after = (text: string, mark: string) => unquote(text, text.indexOf(mark) + mark.length - 1)[0];
  const command = after(after(request, "\nprogram='"), " eval '").trimStart();
  const values: Record<string, string> = {};
  for (let at = 0; ; at++) {
    const name = /^\w+(?==')/.exec(command.slice(at, at + 40))?.[0];
    if (!name) return values;
    [values[name], at] = unquote(command, at + name.length + 1);
  }
}

function converse(world: World, machine: Machine, channel: ssh2.ServerChannel) {
  let received = Buffer.alloc(0);
  const listen = async (chunk: Buffer) => {
    received = Buffer.concat([received, chunk]);
    const start = received.indexOf("\n") + 1;
    if (start === 0 || received.length < start + Number(received.toString("latin1", 0, start))) return;
    channel.off("data", listen);
    const request = received.toString("utf8", start);
    const token = /\\036(\w+) /.exec(request)[1];
    const say = (message: string) => `\x1e${token} ${message}\n`;
    const { action, ...values } = valuesOf(request);
    const answer = await world.answer(machine, action, values);
    const whole = (text: string) => say("hello") + say("step 0") + text + say(`exit ${answer.status} ended`);
    channel.write(whole(answer.stdout));
    channel.stderr.write(whole(answer.stderr));
  };
  channel.on("data", listen).on("error", () => {});
}

export async function serveWorld(world: World, { other }: ServeOptions = {}) {
  const listeners = new Map<string, { port: number; hostKey: string; close: () => void }>();

  /** Any key may log in. The port stays with the name, whichever machine has that. */
  async function listen(name: string, host = "127.0.0.1", port = 0) {
    const key = newKey();
    const sockets = new Set<Socket>();
    const ssh = new ssh2.Server({ hostKeys: [key.private] }, (client) => {
      const machine = world.machines.get(name);
      client.on("error", () => {});
      client.on("authentication", (login) =>
        login.method === "publickey" ? login.accept() : login.reject(["publickey"]),
      );
      client.on("session", (accept) => {
        if (!machine.up) return client.end();
        const session = accept();
        session.on("pty", (allow) => allow?.());
        session.on("exec", (start, refuse, { command }) => {
          if (command.includes("read -r size")) converse(world, machine, start());
          else if (other) other(machine, command, start());
          else refuse();
        });
      });
    });
    const server = createServer({ noDelay: true }, (socket) => {
      if (!world.machines.get(name)?.up) return socket.destroy();
      sockets.add(socket.on("close", () => sockets.delete(socket)));
      ssh.injectSocket(socket);
    });
    await once(server.listen(port, host), "listening");
    const close = () => {
      server.close();
      for (const socket of sockets) socket.destroy();
    };
    listeners.set(name, { port: (server.address() as AddressInfo).port, hostKey: key.public, close });
  }

  await Promise.all([...world.machines.keys()].map((name) => listen(name)));
  return {
    /** For a machine that was added later. */
    listen,
    /** A key to log in with. */
    privateKey: newKey().private,
    /** The machine as an entry of `nodes`, less its role. */
    node(name: string) {
      const { port, hostKey } = listeners.get(name);
      return { host: "127.0.0.1", port, hostKey, address: world.machines.get(name).address };
    },
    close() {
      for (const listener of listeners.values()) listener.close();
    },
  };
}
