import type { Duplex } from "node:stream";
import ssh2, { type Client, type ClientErrorExtensions, type ServerHostKeyAlgorithm } from "ssh2";
import { type Failure, OperationError } from "../support/errors.ts";
import { type Address, formatAddress } from "./address.ts";
import type { Identity, Keyring } from "./credentials.ts";
import { type Expectation, hostKeyProblem } from "./host-keys.ts";
import { fingerprint, keyAlgorithms, publicKeyOf } from "./public-key.ts";
import { softwareName } from "./socket.ts";

export interface Login extends Address {
  readonly user: string;
  readonly expected: Expectation;
  readonly keyring: Keyring;
  /** The keys that this server has refused before, longest ago first. Each key is moved to the end as it is offered. */
  readonly offered: Set<string>;
  readonly signal: AbortSignal;
  readonly pending: (failure: Failure) => void;
}

const keepaliveInterval = 5000;

/** The handshake, the host key check and the login, in that order. The transport is closed if any of them fails. */
export function logIn(transport: Duplex, login: Login): Promise<{ client: Client; hostKey: string }> {
  const { user, expected, keyring, offered, signal, pending } = login;
  const where = formatAddress(login);
  // A server hangs up after a few keys, so the next attempt begins with those that it has not seen.
  const order = [...offered];
  const queue = keyring.identities.toSorted((a, b) => order.indexOf(a.publicKey) - order.indexOf(b.publicKey));
  const client = new ssh2.Client();
  let hostKey = "";
  let current: Identity | undefined;

  return new Promise((resolve, reject) => {
    let settled = false;
    function fail(error: unknown): void {
      if (settled) return;
      settled = true;
      reject(error);
      transport.destroy();
    }

    function failWith(cause?: Error & ClientErrorExtensions): void {
      // The agent would not sign with one key. ssh2 goes on to the next.
      if (cause?.level === "agent") return;
      const refused =
        current && (cause?.level === "client-authentication" || /authentication/i.test(cause?.message ?? ""));
      fail(new OperationError({ ...(refused ? refusal(login) : brokenHandshake(where, current, cause)), cause }));
    }

    signal.addEventListener("abort", () => fail(signal.reason));
    client.on("error", failWith).on("close", failWith);
    client.on("ready", () => {
      settled = true;
      resolve({ client, hostKey });
    });
    pending({
      layer: "SSH handshake",
      seen: `${where} accepted the connection, but did not complete the SSH handshake`,
      next: "Check that this port is an SSH server's, and that the server is not overloaded.",
    });
    client.connect({
      sock: transport,
      ident: softwareName,
      username: user,
      readyTimeout: 0,
      keepaliveInterval,
      // The connection judges silence itself: ssh2 would give up on a slow link whose pings queue behind an upload.
      keepaliveCountMax: Number.POSITIVE_INFINITY,
      algorithms: { serverHostKey: hostKeyAlgorithms(expected) },
      hostVerifier(blob: Buffer): boolean {
        const key = publicKeyOf(blob);
        // A later key exchange must show the same key.
        if (hostKey) return key === hostKey;
        const problem = hostKeyProblem(login, key, expected);
        if (problem) fail(problem);
        else hostKey = key;
        return !problem;
      },
      authHandler(methods, partial, next): void {
        if (partial || (methods && !methods.includes("publickey"))) {
          fail(new OperationError(keysNotEnough(login, methods)));
          return;
        }
        current = queue.shift();
        if (!current) {
          fail(new OperationError(refusal(login)));
          return;
        }
        offered.delete(current.publicKey);
        offered.add(current.publicKey);
        pending({
          layer: "login",
          seen: `${where} did not finish the login as ${user} with the key from ${current.source}`,
          next: "Check the server's load, and whether an agent is waiting for a confirmation.",
        });
        next(current.method(user));
      },
    });
  });
}

/** A server has several keys. It must be asked for one of a type that is known. */
function hostKeyAlgorithms({ trusted }: Expectation): ServerHostKeyAlgorithm[] {
  const known = (type: string): number => Number(trusted.some((key) => key.startsWith(`${type} `)));
  return Object.entries(keyAlgorithms)
    .sort(([a], [b]) => known(b) - known(a))
    .flatMap(([, algorithms]) => algorithms);
}

function refusal(login: Login): Failure {
  const { user, keyring, offered } = login;
  const keys = keyring.identities
    .filter(({ publicKey }) => offered.has(publicKey))
    .map(({ publicKey, source }) => `${fingerprint(publicKey)} (${source})`);
  const skipped = keyring.skipped.map((reason) => ` Not offered: ${reason}.`).join("");
  return {
    layer: "login",
    seen: `${formatAddress(login)} refused every key offered for ${user}: ${keys.join(", ")}`,
    next: `Check the user name, and that one of these keys is in that user's authorized_keys.${skipped}`,
    transient: true,
    // Marks it as a refusal. The pool lengthens the pause as refusals mount.
    retryAfter: 0,
  };
}

function keysNotEnough(login: Login, methods: readonly string[]): Failure {
  return {
    layer: "login",
    seen: `${formatAddress(login)} does not let ${login.user} in with a key alone: it asks for ${methods.join(" or ")}`,
    next: "Allow public key logins on the server. slipway never prompts.",
  };
}

function brokenHandshake(where: string, offering: Identity | undefined, cause: Error | undefined): Failure {
  if (cause && /no matching|signature verification failed/.test(cause.message)) {
    const seen = `${where}: ${cause.message.replace("Handshake failed: ", "")}`;
    return { layer: "SSH handshake", seen, next: "Compare the server's algorithms with those in docs/ssh.md." };
  }
  return {
    layer: offering ? "login" : "SSH handshake",
    seen: `${where} ended the connection during the ${offering ? "login" : "handshake"}${cause ? ` (${cause.message})` : ""}`,
    next: "Check that this port is an SSH server's, that it has finished starting, and that it has not banned this address.",
    transient: true,
    ...(offering && { retryAfter: 0 }),
  };
}
