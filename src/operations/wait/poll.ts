import { type Attempt, retry } from "../../support/retry.ts";
import type { Context } from "../define.ts";

/** Starts a probe every `interval` milliseconds, beside any that hang, until one succeeds. */
export function poll<T>(
  context: Context,
  probe: (attempt: Attempt) => Promise<T>,
  interval = 200,
  spacing?: () => number,
): Promise<T> {
  return retry(probe, {
    signal: context.signal,
    interval,
    spacing,
    overlap: 8,
    onFailure: (error) => context.emit({ type: "waiting", error }),
  });
}
