// The engines show no progress from a resource. `slipway up` names a file, which the provider adds to and it follows.
import { appendFileSync } from "node:fs";
import type { Listener, OperationEvent } from "../operations/calls.ts";
import type { Failure } from "../support/errors.ts";
import { masked } from "../support/secrets.ts";

export const progressLogVariable = "SLIPWAY_PROGRESS_LOG";

type Progress =
  | Extract<OperationEvent, { type: "status" | "transfer" }>
  | ({ readonly type: "waiting" } & Pick<Failure, "layer" | "seen">);

/** One line of the log, as JSON. The engine does not tell a provider a resource's address, so `label` stands in. */
export type ProgressEntry = Progress & { readonly label: string };

interface Target {
  readonly name?: string;
  readonly ssh?: { readonly host?: string };
}

/** Milliseconds between two entries for one transfer. */
const transferPause = 200;

/** Command output stays out of the log. */
export function progressLogger(subject: string, target: Target = {}, secrets: readonly string[] = []): Listener {
  const path = process.env[progressLogVariable];
  if (!path) return () => {};
  const label = [subject, target.ssh?.host ?? target.name].filter(Boolean).join(" ");
  const add = (progress: Progress): void => {
    try {
      appendFileSync(path, `${JSON.stringify({ label, ...progress })}\n`, { mode: 0o600 });
    } catch {
      // The follower may be gone, with its folder. That must not fail an apply.
    }
  };
  let nextTransfer = 0;
  return (event) => {
    if (event.type === "status") add({ ...event, message: masked(event.message, secrets) });
    if (event.type === "waiting") {
      add({ type: "waiting", layer: event.error.layer, seen: masked(event.error.seen, secrets) });
    }
    if (event.type === "transfer" && (performance.now() >= nextTransfer || event.sent >= event.total)) {
      nextTransfer = performance.now() + transferPause;
      add(event);
    }
  };
}
