// What the stand-ins for AWS and Google share: a server on loopback, and the cluster's question "whose token is this?".
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Call {
  method: string;
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
}

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body: object | string;
}

export interface User {
  username: string;
  groups: string[];
}

export async function serveApi(answer: (call: Call) => Reply | Promise<Reply>) {
  const calls: Call[] = [];
  const server = createServer(async (request, response) => {
    const { method = "", headers } = request;
    const call = { method, headers, url: new URL(`http://${headers.host}${request.url}`), body: await text(request) };
    calls.push(call);
    const { status = 200, headers: more, body } = await answer(call);
    response.writeHead(status, { "content-type": typeof body === "string" ? "text/xml" : "application/json", ...more });
    response.end(typeof body === "string" ? body : JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    server,
    calls,
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** Answers kube-apiserver's token webhook, which is how both clouds plug their logins in. */
export function reviewToken({ body }: Call, userOf: (token: string) => User | undefined): Reply {
  const { apiVersion, kind, spec } = JSON.parse(body);
  const user = userOf(spec.token);
  return { body: { apiVersion, kind, status: { authenticated: user !== undefined, user } } };
}
