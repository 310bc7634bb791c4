/** Shorter text would be found all over any output. */
const shortestSecret = 4;
const shortestLine = 8;

/** Hides each secret, and each line of one, since output may be cut short or have other line ends. */
export function masked(text: string, secrets: readonly string[]): string {
  const wholes = secrets.map((secret) => secret.trim()).filter(({ length }) => length >= shortestSecret);
  const lines = wholes.flatMap((whole) => whole.split("\n").map((line) => line.trim()));
  // Secrets may overlap, so all are found before any is replaced.
  const hidden = new Uint8Array(text.length);
  for (const secret of new Set([...wholes, ...lines.filter(({ length }) => length >= shortestLine)])) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
      hidden.fill(1, at, at + secret.length);
    }
  }
  let result = "";
  let shownFrom = 0;
  for (let start = hidden.indexOf(1); start >= 0; start = hidden.indexOf(1, shownFrom)) {
    result += `${text.slice(shownFrom, start)}(sensitive)`;
    const end = hidden.indexOf(0, start);
    shownFrom = end < 0 ? text.length : end;
  }
  return result + text.slice(shownFrom);
}
