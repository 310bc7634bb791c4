// A web server on loopback that a guest of machine.ts can download from.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename } from "node:path";

/** The server's address as a guest sees it. */
export const imageHost = "10.0.2.100";

export type ImageServer = Awaited<ReturnType<typeof startImageServer>>;

export async function startImageServer() {
  const files = new Map<string, string | Buffer>();
  const requests: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    requests.push(url);
    response.statusCode = files.has(url) ? 200 : 404;
    response.setHeader("Connection", "close");
    response.end(files.get(url));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");

  /** Gives the `image` input of install-os. */
  function put(path: string, content: string | Buffer) {
    files.set(path, content);
    return { url: `http://${imageHost}${path}`, checksum: createHash("sha256").update(content).digest("hex") };
  }

  return {
    port: (server.address() as AddressInfo).port,
    url: `http://${imageHost}`,
    requests,
    put,
    /** Serves one of `images`. */
    serve: (file: string) => put(`/${basename(file)}`, readFileSync(file)),
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}
