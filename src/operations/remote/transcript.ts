import { unlessAborted } from "../../ssh/abort.ts";
import type { RemoteShell, Stream } from "./shell.ts";
import { Tail } from "./tail.ts";

export interface Ending {
  readonly status: number;
  /** Whether the supervisor stopped it. */
  readonly stopped: boolean;
}

const mostCaptured = 1 << 20;

/** What a job has printed, and how far it has come. */
export class Transcript {
  readonly captured = { stdout: new Tail(mostCaptured), stderr: new Tail(mostCaptured) };
  /** The index of the last command that began. */
  step: number | undefined;
  ending: Ending | undefined;
  #hurried = false;
  readonly #onOutput: ((stream: Stream, data: Buffer) => unknown) | undefined;
  readonly #upTo: number;
  readonly #steps = { stdout: -1, stderr: -1 };
  readonly #finished = new Set<Stream>();
  #tail = new Tail();

  /** Output from the command at index `upTo`, and from those after it, is passed over. */
  constructor({ onOutput, upTo }: { onOutput?: (stream: Stream, data: Buffer) => unknown; upTo?: number } = {}) {
    this.#onOutput = onOutput;
    this.#upTo = upTo ?? Number.POSITIVE_INFINITY;
  }

  /** The end of what the last command printed, on both streams. */
  lastLines(): string {
    return this.#tail.lastLines();
  }

  /** From now on a slow listener no longer holds the output back. */
  hurry(): void {
    this.#hurried = true;
  }

  /** Reads until both streams have told of the job's end, or each has said `last`. */
  async follow(shell: RemoteShell, signal: AbortSignal, last = "exit"): Promise<void> {
    while (this.#finished.size < 2) {
      const { stream, piece } = await shell.next(signal);
      if (typeof piece === "string") this.#hear(stream, piece.split(" "), last);
      else if (!this.#finished.has(stream)) await unlessAborted(Promise.resolve(this.#print(stream, piece)), signal);
    }
  }

  #hear(stream: Stream, [word, value, how]: string[], last: string): void {
    if (word === last) this.#finished.add(stream);
    if (word === "exit") this.ending = { status: Number(value), stopped: how === "stopped" };
    if (word !== "step") return;
    this.#steps[stream] = Number(value);
    if (Number(value) <= (this.step ?? -1)) return;
    this.step = Number(value);
    this.#tail = new Tail();
  }

  #print(stream: Stream, data: Buffer): unknown {
    if (this.#steps[stream] >= this.#upTo) return;
    this.captured[stream].push(data);
    if (this.#steps[stream] === (this.step ?? -1)) this.#tail.push(data);
    const taken = this.#onOutput?.(stream, data);
    return this.#hurried ? undefined : taken;
  }
}
