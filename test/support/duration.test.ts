import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../src/support/duration.ts";

test.each([
  ["90s", 90_000],
  ["5m", 300_000],
  ["1h30m", 5_400_000],
  ["1.5s", 1500],
  ["250ms", 250],
])("reads %s", (text, milliseconds) => expect(parseDuration(text)).toBe(milliseconds));

test.each(["", "90", "s", "-5s", "5 m", "5min", "1d", "1e3s", "5s\n"])("refuses %j", (text) =>
  expect(parseDuration(text)).toBeUndefined(),
);

test("what is written reads back to within its rounding", () => {
  const readsBack = fc.property(fc.nat(1e9), (milliseconds) => {
    const error = Math.abs((parseDuration(formatDuration(milliseconds)) ?? Number.NaN) - milliseconds);
    expect(error).toBeLessThanOrEqual(Math.min(500, milliseconds / 20));
  });
  fc.assert(readsBack, { seed: 1 });
});
