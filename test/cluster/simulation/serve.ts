// Puts a world's machines behind real SSH, each on a loopback port. No shell runs: a request is read for its values.
import { newKey, SimulatedSshd, type SshdOptions } from "./sshd.ts";
import type { World } from "./world.ts";

export async function serveWorld(world: World, { other }: Pick<SshdOptions, "other"> = {}) {
  const listeners = new Map<string, { port: number; hostKey: string; close: () => void }>();

  /** Any key may log in. The port stays with the name, whichever machine has that. */
  async function listen(name: string, host?: string, port?: number) {
    const key = newKey();
    const sshd = new SimulatedSshd(world, name, { host, port, hostKey: key.private, other });
    listeners.set(name, { port: await sshd.start(), hostKey: key.public, close: () => sshd.stop() });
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
