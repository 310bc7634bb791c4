import { type Failure, OperationError, stoppedAt } from "./errors.ts";

export interface Attempt {
  /** Aborts when this attempt is no longer wanted, but never once it has won. Release its sockets then. */
  readonly signal: AbortSignal;
  /** Says what the attempt now waits for, in the words to report should it hang there. */
  readonly pending: (failure: Failure) => void;
}

export interface RetryOptions {
  /** Ends the retrying. The error is then the last failure, marked as `stopped`. */
  readonly signal: AbortSignal;
  /** Milliseconds from a failure to the next attempt, unless the failure's `retryAfter` is longer. */
  readonly interval?: number;
  /**
   * How many attempts may be under way at once. Above 1, a new one starts beside those that hang, so readiness is
   * seen at once. Only for attempts that change nothing and leave nothing open.
   */
  readonly overlap?: number;
  /** Milliseconds after which one attempt is given up, and counts as a transient failure. */
  readonly attemptTimeout?: number;
  /** Hears each transient failure, and of each attempt that hangs. */
  readonly onFailure?: (error: OperationError) => void;
}

interface Running {
  readonly number: number;
  readonly started: number;
  readonly controller: AbortController;
  pending: Failure;
}

/** After this many milliseconds, an attempt is reported as hanging. */
const hangsAfter = 1000;
const noAnswer: Failure = { layer: "operation", seen: "no answer yet", next: "Allow a longer timeout." };

/** Repeats `attempt` until it succeeds, throws anything but a transient `OperationError`, or the signal aborts. */
export function retry<T>(attempt: (attempt: Attempt) => Promise<T>, options: RetryOptions): Promise<T> {
  const { signal, interval = 200, overlap = 1, attemptTimeout = Number.POSITIVE_INFINITY, onFailure } = options;
  const running = new Set<Running>();
  let last: { readonly number: number; readonly error: OperationError } | undefined;
  let count = 0;
  let nextStart = 0;
  let timer: NodeJS.Timeout | undefined;

  return new Promise((resolve, reject) => {
    function drop(run: Running): void {
      running.delete(run);
      run.controller.abort(signal.reason);
    }

    function finish(): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
      for (const run of running) drop(run);
    }

    function stop(): void {
      const [oldest] = running;
      reject(stoppedAt(signal, last?.error ?? oldest?.pending ?? noAnswer));
      finish();
    }

    function report(run: Running, error: OperationError): void {
      // An old attempt that ends late says nothing about the present.
      if (last && run.number < last.number) return;
      last = { number: run.number, error };
      onFailure?.(error);
    }

    function failed(run: Running, error: unknown): void {
      if (!running.has(run)) return;
      drop(run);
      if (!(error instanceof OperationError && error.transient)) {
        reject(error);
        finish();
        return;
      }
      const from = overlap > 1 && error.retryAfter === undefined ? run.started : performance.now();
      nextStart = Math.max(nextStart, from + Math.max(interval, error.retryAfter ?? 0));
      report(run, error);
    }

    function start(now: number): void {
      const run: Running = { number: ++count, started: now, controller: new AbortController(), pending: noAnswer };
      running.add(run);
      nextStart = now + interval;
      const pending = (failure: Failure): void => {
        run.pending = failure;
      };
      (async () => attempt({ signal: run.controller.signal, pending }))().then(
        (value) => {
          if (!running.delete(run)) return;
          resolve(value);
          finish();
        },
        (error) => failed(run, error),
      );
    }

    /** Makes room, sparing the oldest attempts: a server that is slow but sound needs one of them to last. */
    function evict(): void {
      const victim = [...running][Math.floor(overlap / 2)];
      if (victim) drop(victim);
    }

    function tick(): void {
      timer = setTimeout(tick, Math.min(interval, 100) / 4);
      const now = performance.now();
      const hung = (run: Running): OperationError => new OperationError({ ...run.pending, transient: true });
      for (const run of running) if (now - run.started >= attemptTimeout) failed(run, hung(run));
      const hanging = [...running].find((run) => now - run.started >= hangsAfter && run.number >= (last?.number ?? 0));
      if (hanging && (last?.number !== hanging.number || last.error.layer !== hanging.pending.layer)) {
        report(hanging, hung(hanging));
      }
      if (now < nextStart || signal.aborted) return;
      if (overlap > 1 && running.size >= overlap) evict();
      if (running.size < overlap) start(now);
    }

    if (signal.aborted) return stop();
    signal.addEventListener("abort", stop);
    tick();
  });
}
