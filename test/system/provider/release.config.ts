import { defineConfig } from "vitest/config";

// What is too large for every change: all six archives, twice, and the emulators that run them.
export default defineConfig({
  test: { include: ["test/system/provider/release-*.slow.ts"], testTimeout: 300_000, hookTimeout: 1_200_000 },
});
