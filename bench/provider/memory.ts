// The memory of a process and its children, on Linux.
import { readdirSync, readFileSync } from "node:fs";

/** Processes and threads come and go while they are looked at. */
function orElse<T>(fallback: T, look: () => T) {
  try {
    return look();
  } catch {
    return fallback;
  }
}

export const peakMegabytes = (pid: number | string) =>
  orElse(0, () => Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024);

export const childrenOf = (pid: number) =>
  orElse([], () =>
    readdirSync(`/proc/${pid}/task`).flatMap(
      (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8").match(/\d+/g) ?? [],
    ),
  );
