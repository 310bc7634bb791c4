import { afterEach, beforeEach, vi } from "vitest";

/** Waits take no real time, and no load on this machine can make one run out. */
export function useVirtualTime() {
  beforeEach(
    () =>
      void vi
        .useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] })
        .setTimerTickMode("nextTimerAsync"),
  );
  afterEach(() => void vi.useRealTimers());
}
