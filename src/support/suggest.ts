import { distance } from "fastest-levenshtein";

/** The candidate that `typed` is most likely a slip for, if any is near enough. */
export function nearest(
  typed: string,
  candidates: Iterable<string>,
  slips = Math.max(2, Math.floor(typed.length / 3)),
): string | undefined {
  const wanted = typed.toLowerCase();
  let best: string | undefined;
  let bestDistance = slips + 1;
  for (const candidate of candidates) {
    const found = distance(wanted, candidate.toLowerCase());
    if (found < bestDistance && found < candidate.length) [best, bestDistance] = [candidate, found];
  }
  return best;
}

/** A sentence to append to a message, with its leading space, or nothing. */
export function didYouMean(typed: string, candidates: Iterable<string>): string {
  const match = nearest(typed, candidates);
  return match === undefined ? "" : ` Did you mean ${match}?`;
}
