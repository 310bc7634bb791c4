import { once } from "node:events";
import { isIP, Socket } from "node:net";
import { OperationError } from "../support/errors.ts";
import { type Address, formatAddress } from "./address.ts";

/** ssh2 writes each packet in three pieces. This sends all that one tick wrote in one system call. */
class BatchingSocket extends Socket {
  override write(data: Uint8Array | string): boolean {
    if (!this.writableCorked) {
      this.cork();
      process.nextTick(() => this.uncork());
    }
    return super.write(data);
  }
}

/** `onResolved` is called once the address is known, and the connecting itself begins. */
export async function openSocket(address: Address, signal: AbortSignal, onResolved: () => void): Promise<Socket> {
  const socket = new BatchingSocket().setNoDelay(true);
  if (isIP(address.host)) onResolved();
  else socket.once("lookup", onResolved);
  try {
    // The default gives each of a name's addresses 250 ms, too little across an ocean.
    socket.connect({ host: address.host, port: address.port, autoSelectFamilyAttemptTimeout: 1000 });
    await once(socket, "connect", { signal });
    return socket;
  } catch (cause) {
    socket.destroy();
    throw signal.aborted ? signal.reason : unreachable(address, cause as NodeJS.ErrnoException);
  }
}

function unreachable(address: Address, cause: NodeJS.ErrnoException): OperationError {
  const common = { transient: true, cause };
  if (cause.syscall === "getaddrinfo") {
    const seen = `${address.host} did not resolve (${cause.code})`;
    return new OperationError({
      ...common,
      layer: "DNS",
      seen,
      retryAfter: 1000,
      next: "Check the name and its DNS record.",
    });
  }
  const refused = cause.code === "ECONNREFUSED";
  return new OperationError({
    ...common,
    layer: "TCP",
    seen: `${formatAddress(address)} ${refused ? "refused the connection" : `could not be reached (${cause.code})`}`,
    next: refused
      ? "Check the port, and that the SSH server has started."
      : "Check the address, the route and any firewall.",
  });
}
