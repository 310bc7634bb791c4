const units: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const part = /(\d+(?:\.\d+)?)(ms|s|m|h)/g;

/** The milliseconds in text such as `90s`, `5m` or `1h30m`, or nothing if it is not a duration. */
export function parseDuration(text: string): number | undefined {
  if (text === "" || text.length > 40 || text.replace(part, "") !== "") return undefined;
  let total = 0;
  for (const [, count, unit = ""] of text.matchAll(part)) total += Number(count) * (units[unit] ?? 0);
  return Math.round(total);
}

/** Short text for people, which `parseDuration` reads back: `250ms`, `2.5s`, `1m30s`. */
export function formatDuration(milliseconds: number): string {
  if (milliseconds < 999.5) return `${Math.round(milliseconds)}ms`;
  if (milliseconds < 10_000) return `${Math.round(milliseconds / 100) / 10}s`;
  const seconds = Math.round(milliseconds / 1000);
  const counts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  return Object.entries(counts)
    .map(([unit, count]) => (count > 0 ? `${count}${unit}` : ""))
    .join("");
}
