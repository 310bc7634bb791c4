import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync } from "node:fs";
import type { AddressInfo, Server } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** macOS has the shortest limit on a socket's path, and Node cuts a longer one off in silence. */
const longestSocketPath = 103;

/** Listens on a Unix socket where one can be made, else on loopback. Gives the handshake's `NETWORK|ADDRESS`. */
export async function listen(server: Server): Promise<string> {
  const path = join(tmpdir(), `plugin-${randomUUID().slice(-12)}`);
  const fits = process.platform !== "win32" && Buffer.byteLength(path) <= longestSocketPath && !/[|\n]/.test(path);
  if (fits && (await listensOn(server, path))) {
    process.once("exit", () => rmSync(path, { force: true }));
    return `unix|${path}`;
  }
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `tcp|127.0.0.1:${(server.address() as AddressInfo).port}`;
}

function listensOn(server: Server, path: string): Promise<boolean> {
  return once(server.listen(path), "listening").then(
    () => true,
    () => false,
  );
}
