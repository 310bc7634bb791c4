import { constants } from "node:os";
import type { Io } from "../command.ts";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Turns Ctrl-C, a termination or a closed pipe into a cancellation. A second signal ends the process at once. */
export class Interrupts {
  readonly #controller = new AbortController();
  readonly #io: Io;
  #received: NodeJS.Signals | undefined;

  constructor(io: Io) {
    this.#io = io;
    for (const name of signals) process.on(name, this.#interrupt);
    for (const stream of [io.stdout, io.stderr]) stream.on("error", this.#brokenPipe);
  }

  get signal(): AbortSignal {
    return this.#controller.signal;
  }

  /** The exit status, if there was an interruption. */
  finish(): number | undefined {
    this.#stopListening();
    const received = this.#received;
    if (received === undefined) return undefined;
    // A shell stops its script or loop only if the program died of the signal.
    if (received !== "SIGPIPE")
      this.#io.stderr.write("", () => setImmediate(() => process.kill(process.pid, received)));
    return 128 + (constants.signals[received] ?? 0);
  }

  readonly #interrupt = (name: NodeJS.Signals): void => {
    this.#received ??= name;
    this.#stopListening();
    this.#controller.abort();
  };

  readonly #brokenPipe = (): void => this.#interrupt("SIGPIPE");

  #stopListening(): void {
    for (const name of signals) process.off(name, this.#interrupt);
  }
}
